<?xml version="1.0" encoding="UTF-8"?>
{# Type sizes are in half points, distances in twentieths of a point. Word insists on the order of these elements. #}
{% macro style(id, name, size=23) %}
<w:style w:type="paragraph" w:styleId="{{ id }}">
  <w:name w:val="{{ name }}"/><w:basedOn w:val="Normal"/><w:qFormat/>
  <w:pPr>{{ caller() }}</w:pPr>
  <w:rPr><w:sz w:val="{{ size }}"/></w:rPr>
</w:style>
{% endmacro %}
{% set latin = "Times New Roman" if book.language == "zh" else "Georgia" %}
<w:styles xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
  <w:docDefaults>
    <w:rPrDefault>
      <w:rPr>
        <w:rFonts w:ascii="{{ latin }}" w:hAnsi="{{ latin }}" w:eastAsia="SimSun"/>
        <w:sz w:val="23"/>
        <w:lang w:val="en-US" w:eastAsia="zh-CN"/>
      </w:rPr>
    </w:rPrDefault>
    <w:pPrDefault><w:pPr><w:widowControl/><w:kinsoku/></w:pPr></w:pPrDefault>
  </w:docDefaults>
  <w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/></w:style>
  {% call style("BodyText", "Body Text") %}
    {% if book.language == "zh" %}
    <w:spacing w:line="420" w:lineRule="atLeast"/><w:ind w:firstLineChars="200" w:firstLine="460"/>
    {% else %}
    <w:spacing w:line="340" w:lineRule="atLeast"/><w:ind w:firstLine="320"/>
    {% endif %}
    <w:jc w:val="both"/>
  {% endcall %}
  {% call style("Title", "Title", size=48) %}
    <w:suppressAutoHyphens/><w:spacing w:before="2600" w:after="600"/><w:jc w:val="center"/>
  {% endcall %}
  {% call style("Subtitle", "Subtitle", size=26) %}
    <w:suppressAutoHyphens/><w:spacing w:after="600"/><w:jc w:val="center"/>
  {% endcall %}
  {% call style("TOCHeading", "TOC Heading", size=32) %}
    <w:pageBreakBefore/><w:spacing w:before="900" w:after="600"/><w:jc w:val="center"/>
  {% endcall %}
  {% call style("TOC1", "toc 1") %}
    <w:spacing w:after="240"/><w:ind w:left="720" w:right="720"/>
  {% endcall %}
  {% call style("Heading1", "heading 1", size=32) %}
    <w:keepNext/><w:pageBreakBefore/><w:suppressAutoHyphens/><w:spacing w:before="900" w:after="600"/>
    <w:jc w:val="center"/><w:outlineLvl w:val="0"/>
  {% endcall %}
  {% call style("Footer", "footer", size=18) %}
    <w:jc w:val="center"/>
  {% endcall %}
</w:styles>
