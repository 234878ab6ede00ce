import random
import time

import pytest

from handlers.memoir.fidelity import inventions

ALIKE = [
    ("七八岁", "7、8岁", "7-8岁", "七、八岁", "seven or eight"),
    ("十七八岁", "17、18岁"),
    ("二三十里", "20到30里"),
    ("一九五八年", "1958年", "１９５８年", "nineteen fifty-eight", "nineteen hundred and fifty-eight"),
    ("二〇〇五年", "二零零五年", "2005年", "two thousand and five", "twenty oh five"),
    ("五八年", "58年", "in '58"),
    ("七八年", "78年"),
    ("两个", "2个", "俩", "two", "二两酒"),
    ("十二", "12", "twelve", "a dozen", "壹拾贰"),
    ("三十多", "30多", "thirty-odd"),
    ("1,000", "一千", "1000", "a thousand"),
    ("third", "3rd", "第三"),
    ("twenty-first", "21st", "廿一"),
    ("一百二", "120", "一百二十"),
    ("一百零二", "102"),
    ("两万五", "2.5万", "2万5", "25,000", "twenty-five thousand"),
    ("三百二十万", "320万", "3.2 million"),
    ("三点五", "3.5", "3.50"),
    ("百分之三十", "30%"),
    ("三月", "3月", "in March", "in march"),
    ("1958-03-08", "一九五八年三月八日", "March 8th, 1958"),
    ("星期三", "周三", "礼拜三", "on Wednesdays"),
    ("星期天", "周日", "Sunday"),
    ("腊月初八", "农历十二月初8"),
    ("除夕", "大年三十"),
    ("五十年代", "50年代", "the fifties", "the '50s"),
    ("一年", "1年", "one year"),
    ("半年", "half"),
]


@pytest.mark.parametrize("forms", ALIKE, ids=lambda forms: forms[0])
def test_each_form_licenses_the_others_and_nothing_else_does(forms):
    for polished in forms:
        assert inventions(polished, "我记不清了")
        assert {source: inventions(polished, source) for source in forms} == {source: [] for source in forms}


@pytest.mark.parametrize(
    ("polished", "source", "invented"),
    [
        ("1958年，我进了厂。1958年！", "我进了厂", ["1958"]),
        ("1958年我进厂", "58年我进厂", ["1958"]),
        ("我58岁退休", "我1958年退休", ["58"]),
        ("我78岁", "我七八岁", ["78"]),
        ("我七八岁", "我七岁", ["七八"]),
        ("那年我十岁", "那年我十分高兴", ["十"]),
        ("走了十分钟", "走了一会儿", ["十"]),
        ("我一岁时", "我们一起住一个院子", ["一"]),
        ("我考了第一", "我考得一直不错", ["第一"]),
        ("家里四口人", "家在四川", ["四"]),
        ("家在四川", "家里四口人", ["四川"]),
        ("我们两个月后结了婚", "我们后来结了婚", ["两"]),
        ("三月里", "三个月里", ["三"]),
        ("那是个星期三", "我有三个孩子", ["星期三"]),
        ("腊月初八", "十二月，我八岁", ["腊月", "初八"]),
        ("那年中秋", "那年秋天", ["中秋"]),
        ("干了几十年", "干了很久", ["几十"]),
        ("挣了三千万", "千万别说", ["三千万"]),
        ("我去了IBM，用excel", "我去了外企", ["IBM", "excel"]),
        ("We wed in May.", "We may have wed then.", ["May"]),
        ("It took one year.", "No one knew how long.", ["one"]),
        ("I was twenty-one.", "I was twenty, with one bag.", ["twenty-one"]),
        ("We had 2 million.", "We had 2.", ["2 million"]),
        ("I met Anna in Leeds.", "I met Annabel.", ["Anna", "Leeds"]),
        ("Margaret taught me. Emily and Fred came.", "She taught me. They came.", ["Margaret", "Emily", "Fred"]),
        ("Beijing was cold.", "It was cold.", ["Beijing"]),
        ("I liked Mr. Young.", "I liked him.", ["Young"]),
        ("I liked Émile's dog.", "I liked his dog.", ["Emile"]),
    ],
)
def test_inventions_are_named(polished, source, invented):
    assert inventions(polished, source) == invented


@pytest.mark.parametrize(
    ("polished", "source"),
    [
        ("我们一起住在一个院子里，一直十分要好。", "我们住同个院子，很要好"),
        ("万一出事，千万别四处乱跑。", "出事别乱跑"),
        ("那一年，一家人一年到头忙得乱七八糟，我是唯一一个闲人。", "那年家里忙，就我闲着"),
        ("当初一想，我们俩二话不说就走了。", "我和他就走了"),
        ("回头一看，心头一热。", "回头看了看，很感动"),
        ("两个人都来了", "他们俩都来了"),
        ("那年三十多岁，第一次出门", "我30多岁头一回出门"),
        ("每周三次", "每个星期去3次"),
        ("那是五八年，五十年代的事。", "那是1958年"),
        ("干了几十年", "干了四十年"),
        ("初中二年级", "初二"),
        ("家有1间房", "家有一间房"),
        ("100，200", "200和100"),
        ("我在IBM工作。", "在ｉｂｍ上班"),
        ("One day no one came, and I may never know why. May you be spared.", "nobody came, dunno why"),
        ("At first I'd march. Eventually, Mother said, “Come home.”", "i marched till my mum said come home"),
        ("Growing up, winters were hard. Herding was Tom's job.", "winter was hard, tom would herd"),
        ("It took one year.", "it took a year"),
        ("We visited the Smiths and José.", "we visited smith and jose"),
        ("", ""),
    ],
)
def test_faithful_polishing_passes(polished, source):
    assert inventions(polished, source) == []


def in_chinese(number):
    digits, units = "零一二三四五六七八九", ["万", "千", "百", "十", ""]
    places = [digits[int(digit)] + unit * (digit != "0") for digit, unit in zip(f"{number:05}", units, strict=True)]
    return "零".join(filter(None, "".join(places).split("零")))


def test_a_number_licenses_its_own_value_only():
    chance = random.Random(1)
    for _ in range(1000):
        number = chance.randrange(2, 10 ** chance.randint(1, 5))
        assert inventions(f"共{number:,}元", f"共{in_chinese(number)}元") == []
        assert inventions(f"共{in_chinese(number)}元", f"共{number}元") == []
        assert inventions(f"共{number + 1}元", f"共{in_chinese(number)}元") == [str(number + 1)]


def test_any_text_is_faithful_to_itself():
    pieces = [*"零〇一二两三八十百千万亿廿俩半点第初周年月分0159０٣²½.,、-' \n\x00\ud800Éß", "年代", "壹拾", "s"]
    pieces += ["one ", "twenty", " hundred", " and ", " oh ", "May", "fifties", "a ", "Mr. ", "Tom", "ſix", "İ"]
    chance = random.Random(2)
    for _ in range(5000):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 12)))
        assert inventions(text, text) == []


@pytest.mark.parametrize("piece", ["9", "万", "1,", "A", "one hundred ", "Mr. X ", "一九五八年三月，我七八岁。"])
def test_the_longest_message_is_checked_quickly(piece):
    text = piece * (100_000 // len(piece))
    start = time.process_time()
    assert inventions(text, text) == []
    assert time.process_time() - start < 5
