"""Stop word lists: scikit-learn's for English, and function words in 11 languages.

Function words are excluded from cluster names, and do not affect the clustering. A large corpus
reveals them by their frequency, in any language, but a small one does not. A word that is a common
topic in another of these languages, such as "war" or "car", is not listed.
"""

from functools import cache

lazy from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

FUNCTION_WORDS_BY_LANGUAGE = {
    "ar": """في من على إلى الى عن مع أن ان إن التي الذي الذين هذا هذه ذلك تلك كان كانت يكون قد لقد
        لم لن لا ما هو هي هم أنا نحن كل بعض بعد قبل بين حتى عند عندما لكن ولكن أو ثم أيضا كما حيث
        وفي ومن وقد خلال هناك غير""",
    "de": """aber alle alles also auch auf aus bei beim bereits bin bitte dann das dass dem den denn
        der des die diese diesem diesen dieser dieses doch durch ein eine einem einen einer eines
        etwas für gegen habe haben hatte hier ich ihnen ihre ihren immer ist jetzt kann kein keine
        keinen können mehr mein meine meinem meinen meiner mich mir mit muss nach nicht nichts noch
        nur oder ohne schon sehr sein seine seit sich sie sind über und unser unsere unter vom von
        waren warum weil wenn werden wie wieder wir wird wurde wurden zum zur zwischen""",
    "en": """about above across after again against all almost already also although always among
        and another any anybody anyone anything are aren around because been before being below
        besides between both but can cannot could couldn did didn does doesn doing don during each
        either else enough even ever every everybody everyone everything for from further had has
        hasn have haven having her here herself him himself his how however into isn its itself
        just many maybe might more most much must myself neither never nobody not nothing now often
        once only other others our ourselves over perhaps please quite rather really said same
        several shall she should shouldn since some somebody someone something still such than that
        the their them themselves then there therefore these they this those though through thus too
        under unless until upon very was wasn were what whatever when where whether which while who
        whom whose why will with within without would wouldn yet you your yours yourself""",
    "es": """algo antes aunque cada como con cuando del desde después donde ella ellos entre eso
        esta está estaba están estas este esto estos estoy fue había hace han hasta hay las los más
        mis mucho muy nada nos nosotros nuestro nunca otra otro para pero por porque puede puedo que
        qué siempre sido sin sobre sus también tengo tiene todas todavía todo todos una uno
        usted""",
    "fr": """alors après aussi autre aux avait avant avec avez avoir avons beaucoup cela ces cet
        cette chez comme dans déjà depuis donc dont elle elles encore est était été être ils jamais
        les leur leurs lorsque mais même mes mon notre nous ont parce pas peut peux plus pour
        pourquoi quand quel quelle qui rien sans ses sont sous suis sur toujours tous tout toute
        toutes très une votre vous""",
    "it": """abbiamo alla alle anche ancora che dal dalla degli dei della delle dello dopo essere
        gli hanno loro mia mio molto nel nella non ogni perché però più può quando quella quello
        questa questo senza sono stata stato sua sulla suo tutti tutto""",
    "ja": """あり ある いた いて いま いる から こと この これ され した して しま すが する せん
        その それ ため った って てい です でき では とい ない など なっ なる ので のは まし ます
        ませ まで もの よう られ れた れて れる""",
    "nl": """aan alleen als bij deze dit een geen heb hebben heeft het hij kunnen maar meer mijn
        naar niet nog omdat onze ook uit voor waren werd worden wordt zijn zoals""",
    "pt": """ainda aos até com depois ele eles essa esse estão estou foi foram isso isto já meu
        minha muito não nas nós pela pelo pode quem são seu seus tem tenho também uma você""",
    "ru": """без более будет был была были было вам вас все всё всех где даже для его если есть еще
        ещё или как когда которая которые который меня мне мной могу может мои мой моя над нас нет
        она они очень под после потому почему при свой себя так также там тогда тоже только уже чем
        через что чтобы эта эти это этого этой этом этот""",
    "zh": """一个 一些 一样 一直 一种 不是 不能 不过 为了 为什么 也是 于是 什么 今天 他们 以及 你们
        但是 其中 其他 只是 只有 可以 可能 因为 因此 她们 如何 如果 它们 对于 就是 已经 并且 应该
        怎么 我们 或者 所以 所有 是一 没有 然后 现在 由于 而且 自己 虽然 还是 还有 这个 这些 这是
        这样 这种 那个 那么 那些 都是 非常 一個 他們 什麼 因為 已經 我們 沒有 還是 這些 這個
        這是 這樣""",
}
FUNCTION_WORDS = frozenset(" ".join(FUNCTION_WORDS_BY_LANGUAGE.values()).split())
UNSPACED_LANGUAGES = ("ja", "zh")


@cache
def get_english_stop_words() -> tuple[str, ...]:
    """Return scikit-learn's English stop words, sorted."""
    return tuple(sorted(ENGLISH_STOP_WORDS))


def get_multilingual_stop_words() -> list[str]:
    """Return the English stop words and the function words of all spaced languages, sorted.

    Unspaced languages are excluded, since a stop word there would also remove its characters.
    """
    word_lists = (
        words.split()
        for language, words in FUNCTION_WORDS_BY_LANGUAGE.items()
        if language not in UNSPACED_LANGUAGES
    )
    return sorted(set(get_english_stop_words()).union(*word_lists))
