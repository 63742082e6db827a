"""[analysis]: the exclusion rules and the primary comparison, which launch freezes."""

from secondguess.study_design.settings.section import Section


class Analysis(Section):
    pass
