"""Words that several checks read, in the languages that responders commonly use.

Each pattern has English first, then German, French, Spanish, Portuguese, Russian, Chinese and
Japanese as far as it knows them.
"""

import re


def words(spaced: str, unspaced: str = "") -> re.Pattern[str]:
    """Returns a pattern for whole words of alphabets, and for words of scripts without spaces."""
    letter = "[a-zà-öø-ÿа-яё]"
    # A `\w+` that began in a script without spaces would scan the rest of it from each character.
    whole = rf"(?<!{letter})(?={letter}|[\W\d])(?:{spaced})(?!{letter})"
    return re.compile(f"{whole}|{unspaced}" if unspaced else whole, re.IGNORECASE)


# Before a phrase, these deny it, or make it a wish or a condition.
UNASSERTED = words(
    r"not|no|nor|none|nothing|never|neither|without|cannot|\w+n['’]t|far from|if|once|when|until"
    r"|unless|whether|should|would|could|may|might|will|to be|verify|check|ensure|make sure"
    r"|nicht|kein\w*|nie|weder|ohne|wenn|falls|ob|sobald|bis|soll\w*|muss|müss\w*|kann|könnt\w*"
    r"|würde\w*|ne|n['’]\w+|pas|aucun\w*|sans|si|quand|ni|nunca|ning[uú]n\w*|sin|cuando|hasta"
    r"|deber\w+|não|nem|nenhum\w*|sem|quando|caso|até|assim que|не|нет|ни|если|когда|пока"
    r"|too (?:early|soon)|premature|un(?:clear|known|sure|able|certain)|impossible|before \w+ing"
    r"|zu früh|verfrüht|unklar|bevor|trop tôt|avant de|(?:pronto|cedo) para|antes de|imposs?[ií]\w+"
    r"|рано|нельзя|невозможно|неясно|(?:nichts|rien|nada|ничего)(?! (?:und|et|[yeи]) )"
    r"|anything but|alles andere als|loin d\w"
    r"|lejos de|longe de|далеко|pour que|para que|чтобы|doit|faut|(?:ser|estar)(?:á|án|ão|[ií]a)"
    r"|de[bv]e[nm]?|precisam?|necesitan?|hay que|нужно|надо|prüfen?|vérifie[rz]|verifi(?:que|car?)"
    r"|confira|conferir|compr(?:ueb[ae]|obar)|проверь\w*",
    r"[未没不无否非待]|如果|等到|一旦|建议|应该|需要|才能|要让|要想|为了|距?离|请",
)
# The same, just after a phrase.
UNASSERTED_AFTER = re.compile(
    r"(?: (?!und\b)\w+){0,6} (?:nichts?|keine rede|zu früh|verfrüht)\b| (?:werden|wird)\b"
    r"|[ぁ-んァ-ン一-龯]{0,12}?(?:ません|ない|なく|なかっ|ず|たら|れば|まで|か[をどは])"
    r"|[^.,;。，]{0,60}[?？]|(?!了)[之以]?前",
    re.IGNORECASE,
)
# Words that open a subordinate clause, which is only as certain as its main clause.
THAT = words(r"that|whether|dass|ob|que|qu(?=['’])|что|чтобы|будто")
# Before a bound, these reverse it: "never above 1%" means under 1%.
NEGATION = words(
    r"not|no|none|nothing|never|neither|nor|without|\w+n['’]t|nicht|nie(?:mals)?|kein\w*"
    r"|ne|n(?=['’])|pas|jamais|aucun\w*|nunca|ning[uú]n\w*|sin|não|nenhum\w*|не|ни|нет|никогда",
    r"[未没不无]",
)
OTHERS = words(
    r"rest|others?|remaining|else(?:where)?|übrige\w*|andere\w*|restliche\w*|autres|resto|demás"
    r"|otr[oa]s|outr[oa]s|demais|остальн\w+|други\w+",
    r"其他|其余|其它|他の|それ以外|残り",
)
EARLIER = words(
    r"before(?:hand)?|earlier|previously|formerly|originally|initially|prior|until|usual(?:ly)?"
    r"|normal(?:ly)?|baseline|start(?:ed|ing)?|began|vor(?:her)?|zuvor|anfangs|beginn|früher|bis"
    r"|ago|beginning|ursprünglich|sonst|üblich\w*|normalerweise|ausgangs\w+"
    r"|\w+(?:beginn|anfang)|anfang"
    r"|avant|auparavant|début|départ|antes|anterior\w*|in[ií]cio|inicial\w*|habitual\w*|principio"
    r"|com(?:ienz|eç)\w+|normalmente|раньше|до|ранее|назад|начал\w+|обычн\w+",
    r"(?<![目当])前|最初|起初|开始|起点|原来|基线|平时|当初|開始|通常|平常",
)
# These make a claim hold for the whole window, unless it holds only `SINCE` some event.
THROUGHOUT = words(
    r"never|throughout|always|at (?:any|no) (?:point|time)"
    r"|(?:all|whole|entire) (?:hour|time|window)"
    r"|during the \w+|nie(?:mals)?|durchgehend|(?:ganze|gesamte)n? (?:stunde|zeit\w*)|jamais"
    r"|toute l['’]heure|nunca|durante|toda l?a (?:última )?hora|никогда|весь|всё время"
    r"|zu keinem zeitpunkt|en (?:todo|ningún) momento|todo el tiempo|siempre|o tempo todo|sempre"
    r"|em (?:nenhum momento|momento algum)|tout au long",
    r"从未|从没|始终|一直|全程|整个|期间|自始至终|一度も|常に|ずっと",
)
SINCE = words(
    r"since|after|again|except|apart|seit\w*|nach|wieder|außer|depuis|après|sauf|desde|tras|después"
    r"|salvo|após|depois|exce[pt]+o|после|кроме",
    r"[后後除]|以来|以降",
)

SIGNALS = {
    "errors": words(
        r"err[oe]\w*|fail\w*|5xx|50[0-4]s?|time(?:d |-)?outs?|succe\w+|\w*fehl\w*|scheiter\w*"
        r"|[ée]ch[eo]\w+|fall\w+|falh\w+|ошиб\w+|сбо\w+|los(?:es?|ing|t)|dropping|drops|reject\w*"
        r"|verlier\w+|verloren|pi?erd\w+|теря\w+",
        r"错误|失败|出错|报错|丢|超时|エラー|失敗",
    ),
    "latency": words(
        r"latenc\w+|p\d\d|slow\w*|response times?|\w*latenz\w*|langsam\w*|antwortzeit\w*|latência"
        r"|lent[oea]\w*|задержк\w+",
        r"延迟|耗时|时延|响应时间|レイテンシ|遅延|応答時間",
    ),
    "traffic": words(
        r"traffic|throughput|requests?|req|[rq]ps|calls?|anfragen|durchsatz|trafic|requêtes"
        r"|tr[áa]f[ie][cg]o|peticiones|solicitudes|requisições|запрос\w*|трафик\w*",
        r"流量|请求|吞吐|リクエスト|トラフィック",
    ),
    "cpu": words(r"v?cpus?|throttl\w+|процессор\w*"),
    "memory": words(r"memory|heap|ram|\w*speicher\w*|mémoire|mem[oó]ria|памят\w+", r"内存|メモリ"),
}


def signals_in(text: str) -> frozenset[str]:
    return frozenset(name for name, pattern in SIGNALS.items() if pattern.search(text))


def resources_in(text: str) -> frozenset[str]:
    return frozenset(name for name in ("cpu", "memory") if SIGNALS[name].search(text))
