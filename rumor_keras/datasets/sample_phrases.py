"""The invented phrases that the synthetic samples are made of."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Phrases:
    """Each pair holds the phrases typical of (non-rumors, rumors)."""

    joiner: str
    topics: dict[str, list[str]]
    places: list[str]
    openings: tuple[list[str], list[str]]
    endings: tuple[list[str], list[str]]
    details: list[str]
    reactions: tuple[list[str], list[str]]
    chatter: list[str]


def _list(text: str) -> list[str]:
    return text.split("|")


CHINESE = Phrases(
    joiner="，",
    topics={
        "天气": _list("{}明天将有特大暴雨|{}的河水已经漫过堤坝|台风今晚在{}登陆|{}气温要骤降{n}度"),
        "食品": _list(
            "{}的超市下架了{n}种饮料|{}的西瓜被检出添加剂|{}食盐即将涨价|{}查封了一批牛奶"
        ),
        "健康": _list("{}医院收治了{n}名发热病人|{}出现新的流感|{}的疫苗暂停接种|{}自来水需要煮沸"),
        "交通": _list("{}大桥封闭{n}天|{}地铁全线停运|{}高速发生多车追尾|{}机场取消了{n}个航班"),
        "学校": _list("{}的中小学停课{n}天|{}考试时间要提前|{}有学生放学后走失|{}食堂全部关闭"),
    },
    places=_list("青河县|东湖区|白石镇|南山村|云溪市|北港|柳林街|金沙湾|长桥镇|西岭"),
    openings=(
        _list("记者核实|官方通报|据发布会介绍|今日公告|最新统计显示|有关部门提醒|现场报道"),
        _list("紧急扩散|内部消息|朋友亲眼所见|震惊|听说|电视不敢播|刚刚群里传来"),
    ),
    endings=(
        _list("详情见公告|后续将持续更新|请以正式通知为准|调查仍在进行|咨询电话已经开通"),
        _list("赶紧转给家人！|不转后悔！|马上就删！|千真万确！！|知道的人越多越好！"),
    ),
    details=_list(
        "很多居民正在排队|路口已经有人值守|附近的商店提前关门|现场围了不少人|照片拍得很清楚|"
        "老人和孩子要注意|消息是早上传出的|周边几个小区都受影响|有人一夜没睡|邻居们都在议论"
    ),
    reactions=(
        _list("谢谢提醒|辛苦了|已经收到通知|希望大家平安|报道很及时|新闻里也播了|支持"),
        _list("真的假的？|求证|这是谣言吧|有来源吗|去年就见过这条|别再传了|已经辟谣了"),
    ),
    chatter=_list(
        "转发微博|||[吃惊]|天哪|关注|看看|唉|我就住在附近|怎么会这样|路过|马克一下|[蜡烛]"
    ),
)

ENGLISH = Phrases(
    joiner=" ",
    topics={
        "storm": _list(
            "a cyclone will hit {} tonight.|the dam above {} has {n} cracks.|"
            "flood water is rising in {}.|power is out across {} for {n} hours."
        ),
        "food": _list(
            "shops in {} pulled {n} brands of juice.|rice sold in {} failed a test.|"
            "salt is running out in {}.|milk from {} was seized."
        ),
        "health": _list(
            "{n} people in {} have a new fever.|the clinic in {} is closing.|"
            "vaccines are paused in {}.|tap water in {} isn't safe."
        ),
        "travel": _list(
            "the bridge at {} is shut for {n} days.|trains to {} have stopped.|"
            "a fire closed the airport near {}.|{n} cars crashed outside {}."
        ),
        "school": _list(
            "schools in {} are closed for {n} days.|exams in {} are moved.|"
            "a pupil is missing in {}.|the college at {} was evacuated."
        ),
    },
    places=_list(
        "Northbay|Elmford|Port Ash|Redhollow|Lakeside|Old Mill|Stonewick|Fernvale|Eastmere|Dunholt"
    ),
    openings=(
        _list(
            "Officials confirm:|Council statement:|Update:|Our reporter says|"
            "RT @citydesk: Notice:|At today's briefing:|New figures show"
        ),
        _list(
            "BREAKING!!|My cousin heard|They won't tell you that|Leaked:|"
            "RT @truthsiren: WOW|Unconfirmed but|Just got a message:"
        ),
    ),
    endings=(
        _list(
            "Details: https://example.org/notice|More updates to follow.|A helpline is open.|"
            "Full report at noon. #news|An inquiry is under way."
        ),
        _list(
            "Share before it's deleted!|Tell everyone NOW 😱|100% true!!|"
            "Why is the media silent?|Forward to family &amp; friends #wakeup"
        ),
    ),
    details=_list(
        "Queues are forming.|Roads nearby are busy.|Some shops shut early.|A crowd has gathered.|"
        "Photos are going round.|Children should stay in.|It began this morning.|"
        "Several streets are affected.|Few people slept.|Neighbours are talking."
    ),
    reactions=(
        _list(
            "Thanks for the update|Stay safe everyone|Got the official alert too|Good reporting|"
            "It's on the evening news|Helpful, thank you|Respect to the crews"
        ),
        _list(
            "Is this real?|Source please|Sounds like a hoax|That photo is years old|"
            "Stop spreading this|Already debunked|Can anyone verify?"
        ),
    ),
    chatter=_list(
        "wow|oh no|RT|following|I live nearby|what a week|@neighbour look|😮|hmm|not again"
    ),
)
