"""Lists of words that need special treatment, in the languages that we know best."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


#: The short stop lists let these through, and no folder is named after them.
FILLERS = _words("""
    able according across actually allow allowed allows almost along already also although always among another
    anyone anything around available based became become becomes besides called can cannot certain com contain
    contained containing contains could currently describe described describes different done eg either else
    enough especially etc even ever every everyone everything example false first five following follows four
    get gets getting give given gives going however http https ie include included includes including instead
    just last less let like likely made make makes making many may maybe might much must need needed needs
    neither never next non none often one onto org others otherwise per perhaps please possible provide provided
    provides providing rather really regarding related second see seen several shall since someone something
    sometimes specified specifies still take takes therefore thing things third though three thus together
    toward towards true two unless upon us use used useful uses using usually various via want way ways well
    whether whose within without would www yes yet abs absatz art betreffend bzw beim dabei daher dazu deren
    dessen gemäss gemäß gestützt gilt insbesondere sowie soweit vgl wurde wurden zudem afin ainsi alors aussi
    cela celle celui cet cette chaque comme dont entre être lors plus sans selon sous tous tout toute toutes
    très ogni presso può quindi senza essere
""")

#: These name a part of a document or a date, not a subject; they serve only where nothing else does.
FORM_WORDS = _words("""
    appendix background chapter conclusion description details found general introduction known misc note notes
    overview part prerequisites section step steps summary tbd todo vs january february march april june july
    august september october november december januar februar märz mai juni juli oktober dezember janvier
    février mars avril juin juillet août septembre octobre novembre décembre gennaio febbraio marzo aprile
    maggio giugno luglio agosto settembre ottobre dicembre abschnitt anhang artikel einleitung kapitel annexe
    chapitre allegato capitolo
""")

#: At the end of a title, these mark a version or a format.
VERSION_WORDS = _words("""
    amended approved backup bak clean comments copy corrected draft edit edited final fixed last latest new old
    original rev reviewed revised revision signed update updated v ver version wip aktualisiert aktuell alt
    endgültig entwurf fassung finale kopie korrigiert neu überarbeitet ancien brouillon copie corrigé définitif
    nouveau révisé bozza copia definitivo versione borrador versión csv doc docx htm html md odp ods odt pdf ppt
    pptx rtf txt xls xlsx 副本 最终 最终版 草稿 コピー 最終
""")
