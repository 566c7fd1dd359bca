"""The kinds of column. To add one, write an `Encoder` in a new module and list it here."""

from coterie.preprocess.encoders.base import Encoder
from coterie.preprocess.encoders.categories import CategoryEncoder
from coterie.preprocess.encoders.follow_ups import FollowUpEncoder
from coterie.preprocess.encoders.indicators import IndicatorEncoder
from coterie.preprocess.encoders.measurements import MeasurementEncoder
from coterie.preprocess.encoders.multiple_choice import MultipleChoiceEncoder
from coterie.preprocess.encoders.places import PlaceEncoder
from coterie.preprocess.encoders.texts import TextEncoder
from coterie.preprocess.encoders.vectors import VectorEncoder

# Each takes its pick of the columns that those before it have left. The matrix has this order too.
ENCODERS: tuple[type[Encoder], ...] = (
    PlaceEncoder,
    FollowUpEncoder,
    MeasurementEncoder,
    MultipleChoiceEncoder,
    IndicatorEncoder,
    CategoryEncoder,
    VectorEncoder,
    TextEncoder,
)
