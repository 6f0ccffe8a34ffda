"""The lessons' pictures. ``make solutions`` draws each into the cell that shows ``attachment:NAME.png``."""

from tests.lessons.pictures import measures, procedures, splits

PICTURES = {draw.__name__: draw for module in (splits, measures, procedures) for draw in module.PICTURES}
