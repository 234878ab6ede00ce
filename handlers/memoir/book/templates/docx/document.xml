<?xml version="1.0" encoding="UTF-8"?>
{# The hint draws quotation marks and dashes in the Chinese face. #}
{% macro run(text) -%}
<w:r>{% if book.language == "zh" %}<w:rPr><w:rFonts w:hint="eastAsia"/></w:rPr>{% endif %}<w:t xml:space="preserve">{{ text }}</w:t></w:r>
{%- endmacro %}
{% macro paragraph(style, text) -%}
<w:p><w:pPr><w:pStyle w:val="{{ style }}"/></w:pPr>{{ run(text) }}</w:p>
{%- endmacro %}
<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"
            xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships">
  <w:body>
    {{ paragraph("Title", book.title) }}
    {% if book.byline %}
    {{ paragraph("Subtitle", book.byline) }}
    {% endif %}
    {% if book.chapters %}
    {{ paragraph("TOCHeading", book.words.contents) }}
    {% else %}
    {{ paragraph("Subtitle", book.words.nothing_yet) }}
    {% endif %}
    {% for chapter in book.chapters %}
    <w:p>
      <w:pPr><w:pStyle w:val="TOC1"/></w:pPr>
      <w:hyperlink w:anchor="chapter{{ loop.index }}">{{ run(chapter.heading) }}</w:hyperlink>
    </w:p>
    {% endfor %}
    {% for chapter in book.chapters %}
    <w:p>
      <w:pPr><w:pStyle w:val="Heading1"/></w:pPr>
      <w:bookmarkStart w:id="{{ loop.index }}" w:name="chapter{{ loop.index }}"/>
      {{ run(chapter.heading) }}
      <w:bookmarkEnd w:id="{{ loop.index }}"/>
    </w:p>
    {% for text in chapter.paragraphs %}
    {{ paragraph("BodyText", text) }}
    {% endfor %}
    {% endfor %}
    {# A5, in twentieths of a point. The title page has no number. #}
    <w:sectPr>
      <w:footerReference w:type="default" r:id="footer"/>
      <w:pgSz w:w="8391" w:h="11906"/>
      <w:pgMar w:top="1134" w:right="1020" w:bottom="1247" w:left="1020" w:header="567" w:footer="567" w:gutter="0"/>
      <w:titlePg/>
    </w:sectPr>
  </w:body>
</w:document>
