"""The words that we, and not the model, write into the minutes."""

from typing import NamedTuple


class Wording(NamedTuple):
    name: str  # of the language, for the prompt
    title: str
    summary: str
    decisions: str
    actions: str
    questions: str


_WORDINGS = {
    "en": "English|Minutes|Summary|Decisions|Actions|Open questions",
    "ru": "Russian|Протокол|Краткое содержание|Решения|Задачи|Открытые вопросы",
    "uk": "Ukrainian|Протокол|Стислий зміст|Рішення|Завдання|Відкриті питання",
    "de": "German|Protokoll|Zusammenfassung|Beschlüsse|Aufgaben|Offene Fragen",
    "fr": "French|Compte rendu|Résumé|Décisions|Actions|Questions ouvertes",
    "es": "Spanish|Acta|Resumen|Decisiones|Tareas|Preguntas abiertas",
    "it": "Italian|Verbale|Riepilogo|Decisioni|Azioni|Questioni aperte",
    "pt": "Portuguese|Ata|Resumo|Decisões|Tarefas|Questões em aberto",
    "nl": "Dutch|Notulen|Samenvatting|Besluiten|Actiepunten|Open vragen",
    "pl": "Polish|Protokół|Podsumowanie|Decyzje|Zadania|Otwarte kwestie",
    "cs": "Czech|Zápis|Shrnutí|Rozhodnutí|Úkoly|Otevřené otázky",
    "sv": "Swedish|Protokoll|Sammanfattning|Beslut|Åtgärder|Öppna frågor",
    "tr": "Turkish|Toplantı tutanağı|Özet|Kararlar|Görevler|Açık sorular",
    "ar": "Arabic|محضر الاجتماع|الملخص|القرارات|المهام|أسئلة مفتوحة",
    "ja": "Japanese|議事録|概要|決定事項|アクション項目|未解決の課題",
    "ko": "Korean|회의록|요약|결정 사항|실행 항목|미해결 질문",
    "zh": "Simplified Chinese|会议纪要|摘要|决定|行动事项|待解决问题",
    "zh-TW": "Traditional Chinese|會議紀錄|摘要|決議|行動事項|待解決問題",
    "zh-HK": "Traditional Chinese|會議紀錄|摘要|決議|行動事項|待解決問題",
}


def wording_of(languages: list[str]) -> Wording:
    """For the most spoken language. Another than these gets English headings."""
    code = next(iter(languages), "")
    wording = Wording(*_WORDINGS.get(code, _WORDINGS["en"]).split("|"))
    return wording if code in _WORDINGS else wording._replace(name="the transcript's language")
