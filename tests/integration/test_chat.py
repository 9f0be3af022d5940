"""OpenAI's chat protocol, through the official client."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import openai
import psutil
import pytest
from conftest import KEY, nginx
from openai.types.chat import ChatCompletion, ChatCompletionChunk, completion_create_params

from pasa_core import Watermark
from pasa_core.keyring import access_token
from pasa_lab.bench.harness import Server

HELLO = [{"role": "user", "content": "Hello"}]


@pytest.fixture(scope="module")
def server(tmp_path_factory, tiny_model):
    with Server(tmp_path_factory.mktemp("chat") / "log", "--model", tiny_model) as running:
        yield running
    assert not any(unwanted in running.log.read_text() for unwanted in (KEY, access_token(), "Traceback", "Future"))


def client_of(address, token=None):
    return openai.OpenAI(base_url=f"{address.rstrip('/')}/v1", api_key=token or access_token(), max_retries=0)


@pytest.fixture
def ask(server):
    create = client_of(server.url).chat.completions.create
    return lambda **options: create(**{"model": "any", "messages": HELLO, "max_tokens": 80} | options)


def test_an_answer_is_the_engines_and_carries_its_verdict(ask, tiny_model):
    parts = [{"type": "text", "text": "Hello"}, {"type": "text", "text": "there"}]
    past = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes?"}]
    reply = ask(
        messages=[{"role": "developer", "content": "Be kind."}, *past, {"role": "user", "content": parts}], seed=3
    )
    ChatCompletion.model_validate(reply.to_dict())
    watermark, (choice,) = Watermark(model=tiny_model), reply.choices
    messages = [*past, {"role": "user", "content": "Hello\nthere"}]
    assert choice.message.content == watermark.generate(messages, 80, seed=3, system="Be kind.")
    assert choice.watermark["p_value"] == watermark.detect(choice.message.content).p_value < 1e-6
    read = len(watermark.language_model().encode_prompt(messages, "Be kind."))
    assert (choice.finish_reason, reply.usage.prompt_tokens, reply.usage.total_tokens) == ("length", read, read + 80)


def test_a_stream_of_several_choices_adds_up_to_the_whole_reply(ask):
    options = {"n": 3, "seed": -1, "max_tokens": None, "max_completion_tokens": 50}
    *chunks, last = ask(stream=True, stream_options={"include_usage": True}, **options)
    assert (last.choices, last.usage.completion_tokens) == ([], 150)
    for index in range(3):
        own = [ChatCompletionChunk.model_validate(chunk.to_dict()).choices[0] for chunk in chunks]
        own = [choice for choice in own if choice.index == index]
        text = "".join(choice.delta.content or "" for choice in own)
        assert (own[0].delta.role, own[-1].finish_reason) == ("assistant", "length")
        assert own[-1].watermark["p_value"] == Watermark().detect(text).p_value < 1e-3


@pytest.mark.parametrize("temperature", [0, 0.9])
def test_a_stop_string_ends_the_answer_and_is_never_streamed(ask, temperature):
    options = {"seed": 0, "temperature": temperature}
    whole = ask(**options).choices[0].message.content
    stop = whole[250:262]
    chunks = [chunk.choices[0] for chunk in ask(stop=[stop, "never said"], stream=True, **options)]
    assert "".join(choice.delta.content or "" for choice in chunks) == whole[: whole.index(stop)]
    assert chunks[-1].finish_reason == "stop"


def test_temperature_zero_is_marked_strongly_and_an_unmarked_answer_says_so(ask):
    verdict = ask(temperature=0).choices[0].watermark
    assert (verdict["mode"], verdict["watermarked"]) == ("strong", True)
    verdict = ask(temperature=0, max_tokens=5).choices[0].watermark
    assert not verdict["watermarked"]
    assert "5 tokens are too few" in verdict["reason"]


def test_an_answer_can_be_marked_for_a_recipient(ask):
    text = ask(max_tokens=150, seed=0, extra_body={"recipient": "client 17"}).choices[0].message.content
    assert Watermark().detect(text, recipients=["client 16", "client 17"]).recipient == "client 17"


def test_each_parameter_of_the_client_is_supported_or_refused_by_name(ask):
    supported = {"messages", "model", "n", "seed", "stop", "max_tokens", "max_completion_tokens", "temperature"}
    supported |= {"top_p", "stream_options", "user", "safety_identifier", "prompt_cache_key", "metadata"}
    others = completion_create_params.CompletionCreateParamsBase.__annotations__.keys() - supported
    assert {"tools", "logprobs", "response_format"} < others
    for name in others:
        with pytest.raises(openai.BadRequestError, match=f"`{name}` is not supported") as refused:
            ask(extra_body={name: "something"})
        assert (refused.value.param, refused.value.type) == (name, "invalid_request_error")
    assert ask(frequency_penalty=0, tools=[], logit_bias=None, user="me", max_tokens=1).choices


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"messages": [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "x"}}]}]}, "'text'"),
        ({"messages": [{"role": "tool", "content": "x"}]}, "role"),
        ({"messages": [{"role": "user", "content": " "}]}, "empty"),
        ({"messages": [{"role": "user", "content": "a " * 3000}]}, "Shorten the prompt"),
        ({"n": 9}, "`n`"),
        ({"temperature": 0, "extra_body": {"mode": "exact"}}, "no choice"),
    ],
)
def test_a_bad_request_gets_its_status_and_cause(ask, options, cause, stream):
    with pytest.raises(openai.BadRequestError, match=cause):
        ask(stream=stream, **options)


def test_the_api_key_is_the_token_or_else_the_caller_brings_a_key(server):
    stranger = client_of(server.url, "sk-something")
    with pytest.raises(openai.AuthenticationError, match="Send your own"):
        stranger.chat.completions.create(model="any", messages=HELLO)
    reply = stranger.chat.completions.create(model="any", messages=HELLO, max_tokens=60, extra_body={"key": "mine"})
    assert Watermark("mine").detect(reply.choices[0].message.content).watermarked
    (model,) = stranger.models.list()
    assert model.id == reply.model
    assert "pytest" not in model.id  # no path of the server's
    with pytest.raises(openai.NotFoundError):
        stranger.models.retrieve("gpt-4")


def test_callers_at_once_each_get_a_text_under_their_own_key(ask):
    def answer(number):
        time.sleep(0.03 * number)
        options = {"max_tokens": 60 + 20 * number, "temperature": number % 2, "extra_body": {"key": f"key {number}"}}
        return ask(**options).choices[0].message.content

    with ThreadPoolExecutor(6) as pool:
        texts = list(pool.map(answer, range(6)))
    found = [[Watermark(f"key {number}").detect(text, 1e-6).watermarked for number in range(6)] for text in texts]
    assert found == [[row == column for column in range(6)] for row in range(6)]


def test_overload_is_told_when_to_return_and_callers_who_leave_stop_costing(server, ask):
    with ExitStack() as streams:
        for _ in range(6):
            streams.enter_context(ask(n=8, max_tokens=1900, temperature=0, stream=True))
        with pytest.raises(openai.RateLimitError) as refused:
            ask()
        assert int(refused.value.response.headers["retry-after"]) > 0
    time.sleep(1)
    with pytest.raises(openai.APITimeoutError):
        ask(n=8, max_tokens=1900, temperature=0, timeout=1)
    time.sleep(2)
    assert psutil.Process(server.process.pid).cpu_percent(1) < 20
    assert ask(n=8, max_tokens=2).choices


def test_behind_nginx_a_stream_is_not_held_back(server, tmp_path):
    with nginx(tmp_path, server.url, "/pasa/") as address:
        stream = client_of(address).chat.completions.create(
            model="any", messages=HELLO, max_tokens=1900, temperature=0, stream=True
        )
        assert next(iter(stream)).choices[0].delta.role == "assistant"
        stream.close()
        with pytest.raises(openai.AuthenticationError):
            client_of(address, "none").chat.completions.create(model="any", messages=HELLO)
