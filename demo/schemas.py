"""What the page sends. The server remembers nothing of a visitor, so each request names its key and settings."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pasa_core.limits import DEFAULT_FPR
from pasa_core.schemes import DEFAULT_SCHEME

from .refusals import Refusal

MOST_TRIES = 8


class Schema(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    @classmethod
    def parse(cls, sent: Any) -> Self:
        try:
            return cls.model_validate(sent)
        except ValidationError as error:
            raise Refusal.invalid(error.errors()) from None


class Settings(Schema):
    scheme: str = DEFAULT_SCHEME.name
    clusters: int | None = None
    values: dict[str, int | float] = {}  # the scheme's own settings
    profile: str = ""  # the name of an uploaded one, which stands for all of the above
    example: bool = False  # use the default model's maps, whichever model is served


class Keyed(Schema):
    key: str = Field(default="", repr=False)  # a passphrase; empty for the operator's keys
    token: str = Field(default="", repr=False)  # as a proxy's own login may take up the Authorization header
    settings: Settings = Settings()


class Check(Keyed):
    text: str
    fpr: float = DEFAULT_FPR
    assisted: bool = False
    alternatives: list[Settings] = Field([], max_length=MOST_TRIES - 1)  # other settings that the text may have
    tries: int = Field(1, ge=1, le=MOST_TRIES)  # how many were tried on it in all; they share the false-alarm rate


class Rewording(Check):
    before: str


class MapQuery(Schema):
    settings: Settings
    map: str  # the digest that a result named
    word: str = Field("", max_length=200)


class Options(Schema):
    max_tokens: int | None = None
    temperature: float | None = None
    top_p: float | None = None
    seed: int | None = None
    mode: str | None = None
    strength: float | None = None
    watermark: bool = True


class Write(Keyed):
    prompt: str
    options: Options = Options()


class Mark(Keyed):
    text: str


class Attack(Schema):
    attack: str
    text: str
    strength: float


class Job(Schema):
    """One of these."""

    write: Write | None = None
    mark: Mark | None = None
    attack: Attack | None = None
