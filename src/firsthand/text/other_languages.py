"""The words with which a reply in another language puts an option forward, or rules it out.

They are turned into the English ones, so that one set of rules reads every reply. Nothing else is
translated. Options go through the same rewrites, so that their text is still found in a reply.
"""

import re

from .languages import UNSPACED

_LABEL = r"\(?[A-Z]\)?(?![A-Za-z])"
_AFTER_LABEL = r"(?:(?<=[A-Z])(?<![A-Za-z][A-Z])|(?<=[A-Z]\)))"
_ANSWER = (
    r"respuesta|opción|réponse|antwort|resposta|opção|risposta|opzione|antwoord|odpowiedź|"
    r"jawaban(?:nya)?|cevap|đáp án|ответ|вариант|उत्तर"
)
_CORRECT = r"correct[ae]|correta|corretta|giusta|finale?|yang benar|đúng"
_WRONG = r"falsche|mauvaise|foute|błędna|неправильный|неверный"
_IS = r"es|est|ist|lautet|é|è|is|to|adalah|là"
_OR = r"o|ou|oder|oppure|of|lub|atau|veya|hoặc|или|y|et|und|e|en|и"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"[\u3010\u300c\u300e]", "("),
        (r"[\u3011\u300d\u300f]", ")"),
        (rf"(?<={UNSPACED})[.,:;!?]|[.,:;!?](?={UNSPACED})", r"\g<0> "),
        # Chinese
        (r"选项 ?([A-Z])(?![A-Za-z])|(?<![A-Za-z])([A-Z]) ?选?项", r" option \1\2 "),
        (r"错误的?(?:答案|选项)?[是为]", " wrong answer is "),
        (r"(?:最终|最后)的?(?=答案|选)", " final "),
        (r"不是|并非|不选择?|排除|不可能是|不应该是", " not "),
        (r"(?:答案|正确的?选项|最佳选项|正确的)(?:应该|应当|应)?[是为:]:?", " answer: "),
        (rf"(?:选择|选|答案|\(答案\)):? ?(?= ?(?:option )?{_LABEL})", " answer: "),
        (rf"{_AFTER_LABEL} ?是?(?:错误|不正确|不对|错)的?", " is wrong "),
        (rf"{_AFTER_LABEL} ?是?(?:正确|对的)(?:的|答案)*", " is correct "),
        (rf"{_AFTER_LABEL} ?(?:或者?|还是|和|与|か|または|또는) ?", " or "),
        (rf"(?:(?<=认为)|(?<=应该)|(?<=[,.] ))是 ?(?={_LABEL})", " it is "),
        (r"\A是的(?=[.,!]|\Z)", "是"),
        (r"因为", " because "),
        (r"所以|因此|综上所述|综上", " so "),
        (r"而是|但是", " but "),
        (r"如果|是否", " if "),
        (r"无法(?:确定|判断|回答)|不确定|不知道", " cannot tell "),
        (r"(?<![很最])可能|也许", " maybe "),
        # Japanese and Korean, in which a denial follows the option
        (r" ?(?:ではありません|ではない|ではなく|[이가] 아[니닙]\w{0,3})", " is wrong "),
        (r"(?:正解|答え|回答)[は:]|(?:정답|답)[은:]", " answer: "),
        (rf"{_AFTER_LABEL} ?(?:です|번?입니다)", ""),
        # Languages that are written with spaces
        (rf"(?i:\b(?:{_WRONG}) (?:{_ANSWER})(?: (?:{_IS})\b|:))", "wrong answer is"),
        (
            rf"(?i:\b(?:{_ANSWER})(?: (?:{_CORRECT}))?(?: (?:{_IS}):?| ?[:-]))"
            rf"(?: (?:la|die|a))?(?: (?i:{_ANSWER}|option))? ?(?={_LABEL})",
            " answer: ",
        ),
        (rf"(?<=answer: [A-Z]) (?:{_OR})(?: la)? (?={_LABEL})", " or "),
        (r"(?<=answer: [A-Z]) (?:porque|ya que|parce que|car|weil|perché|karena)\b", " because"),
        (r" (?=[ \n]|[.,](?!\d))|(?<=\n) ", ""),
    ]
]


def with_english_cues(text: str) -> str:
    """Takes a text that has been through `tidy`.

    >>> with_english_cues("La respuesta correcta es la B.")
    'La answer: B.'
    """
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text.strip()
