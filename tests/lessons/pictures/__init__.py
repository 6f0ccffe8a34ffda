"""The lessons' pictures. ``make solutions`` draws each into the cell that shows ``attachment:NAME.png``."""

from tests.lessons.pictures import in_use, measures, procedures, splits

MODULES = (splits, measures, procedures, in_use)
PICTURES = {draw.__name__: draw for module in MODULES for draw in module.PICTURES}
