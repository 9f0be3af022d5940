"""The text, its key, its settings and its verdict stay together, whatever happens."""

import json
import random
import re

import pytest
from conftest import ALL_HUMAN, DEMO_KEY, EXAMPLES, GOLDEN, HUMAN, KEY, MARKED
from playwright.sync_api import expect
from visitor import FOUND, NOT_FOUND

from pasa_core import Watermark
from pasa_lab.bench.harness import Server

FOREIGN = ALL_HUMAN[-700:]
SHOWN = """() => {
    const $ = (id) => document.getElementById(id);
    const texts = ["verdict", "basis"].map((id) => $(id).textContent);
    const choices = [$("fpr").value, $("key-choice").value, $("assisted").checked];
    return [$("text").value, ...texts, $("gauge").ariaValueNow, ...choices];
}"""


def test_undo_goes_back_through_typing_and_examples_with_their_keys(user):
    user.paste(FOREIGN)
    user.type(" And more")
    user.press("Human")
    user.editor.click()
    for text, key in ((f"{FOREIGN} And more", "own"), (FOREIGN, "own"), (MARKED, "demo"), (MARKED, "demo")):
        user.page.keyboard.press("Control+z")
        assert (user.text, user["#key-choice"].input_value()) == (text, key)
    for _ in range(3):
        user.page.keyboard.press("Control+Shift+Z")
    user.page.evaluate("document.execCommand('undo')")  # the browser's own, which no event can cancel
    assert user.text in (HUMAN, f"{FOREIGN} And more")


def test_a_pause_in_typing_begins_another_step_to_undo(user):
    user.paste(FOREIGN)
    for second, word in ((0, " One"), (0.5, " run"), (2, " another")):
        user.type(word, at=second)
    for text in (f"{FOREIGN} One run", FOREIGN):
        user.page.keyboard.press("Control+z")
        assert user.text == text


def test_composed_input_is_one_step_and_is_not_interrupted(user, demo):
    keyboard = user.page.context.new_cdp_session(user.page)
    user.select(2, 2)
    for draft in ("n", "に", "にほ", "にほん"):
        keyboard.send(
            "Input.imeSetComposition", {"text": draft, "selectionStart": len(draft), "selectionEnd": len(draft)}
        )
        user.settle()
        user.page.wait_for_timeout(400)
    keyboard.send("Input.insertText", {"text": "日本"})
    text = f"{MARKED[:2]}日本{MARKED[2:]}"
    assert (user.text, user.score) == (text, demo.detect(text).score)
    user.page.keyboard.press("Control+z")
    assert user.text == MARKED


def test_text_and_history_survive_a_reload(user):
    user.paste(FOREIGN)
    user.type(" x")
    user.page.reload()
    expect(user.editor).to_have_value(f"{FOREIGN} x")
    user.says("#basis", Watermark(KEY).key.fingerprint)
    for _ in range(2):
        user.press("Undo")
    assert (user.text, user["#key-choice"].input_value()) == (MARKED, "demo")


def test_no_verdict_stands_while_settings_are_tried(user):
    user.generate(sub_keys=4)
    user.set(sub_keys=64)
    held = []
    user.page.route("**/page/check", lambda route: held.append(route))
    user.paste(FOREIGN)
    user.says("#explanation", "Trying the 2 settings")
    assert (user["#verdict"].text_content(), user["#basis"].text_content()) == ("Checking…", "")
    expect(user[".pin.score"]).to_be_hidden()
    held.pop().continue_()
    assert user.score == Watermark().detect(FOREIGN).score
    user.says("#basis", "Allows for 2 settings")


def test_text_marked_elsewhere_is_found_under_remembered_settings(user, tiny_model):
    for _ in range(2):
        user.generate(sub_keys=4, max_tokens=20)
    user.set(sub_keys=1)
    user.paste(Watermark(model=tiny_model, sub_keys=4).generate("Hi", 80, seed=5))
    user.says("#basis", "Allows for 3 settings")  # those of now, the defaults, and the remembered ones once
    expect(user["#verdict"]).to_have_text(FOUND)


def test_a_paper_text_that_is_pasted_back_gets_the_verdict_that_it_had(user):
    text = user.generate(scheme="paper", alpha=0.35)
    before = user["#verdict-card"].text_content()
    user.set(scheme="fine")
    user.press("Clear")
    expect(user["#verdict"]).to_have_text("Waiting for text")
    expect(user["#notice"]).to_be_hidden()
    user.paste(text)
    user.settle()
    assert user["#verdict-card"].text_content() == before


def test_an_example_a_file_and_another_key_each_leave_the_rest_alone(user):
    user.set(sub_keys=8)
    user["#key-choice"].select_option("own")
    user["#key-choice"].select_option("demo")
    user.press("Paper scheme")
    user.drop("a.txt", FOREIGN.replace("\n", "\r\n").encode("utf-16"))
    user.says("#basis", "public demo key.*fine.*Sub-keys: 8")
    assert user.text == FOREIGN
    labels = user["#trail button > :first-child"].all_text_contents()
    assert labels == ["Marked", "Other key", "Other key", "Paper scheme", "File"]
    assert "≥" in user["#trail li"].first.text_content()


def test_settings_show_only_what_is_in_use(user, tmp_path):
    user.paste(FOREIGN)
    user.set(sub_keys=1000)
    user.says("#notice", "Sub-keys: ")
    expect(user["#sub_keys"]).to_have_value("64")
    (tmp_path / "p.json").write_bytes(Watermark(sub_keys=4).profile.to_bytes())
    user["#profile-file"].set_input_files(tmp_path / "p.json")
    user.says("#basis", "Sub-keys: 4; from a profile")
    assert (user["#sub_keys"].input_value(), user["#sub_keys"].is_disabled(), user["#alpha"].count()) == ("4", True, 0)


@pytest.mark.parametrize(
    ("text", "verdict"),
    [("Hello there", "Too short to tell"), ("今天天气很好，我们去公园散步。" * 30, "Too few usable")],
)
def test_only_a_short_text_is_called_short(user, text, verdict):
    user.paste(text)
    user.says("#verdict", verdict)


def test_too_much_text_is_refused_and_kept(user):
    user.press("Paper scheme")
    user.editor.fill(text := EXAMPLES["Paper scheme"] * 40)
    user.says("#explanation", "limit is 30,000")
    assert user.text == text


def test_only_the_launch_link_opens_the_operators_key(visit, server):
    operator, visitor = visit(server.operator_url), visit(f"{server.url}/")
    assert "token" not in operator.page.url
    for user in (operator, visitor):
        user.paste(FOREIGN)
        user.says("#basis", "your key")
    fingerprint = Watermark(KEY).key.fingerprint
    assert [fingerprint in user["#basis"].text_content() for user in (operator, visitor)] == [True, False]


def test_what_the_first_release_stored_in_the_browser_still_finds_its_text(user):
    key, (case, *_) = (json.loads((GOLDEN / name).read_bytes()) for name in ("key.json", "cases.json"))
    old = {"scheme": "paper", "profile": "", "clusters": 8, "sub_keys": 16, "alpha": 0.4, "window": 3}
    stored = {"pasa.key": json.dumps(key["key"]), "pasa.marked-with": json.dumps([old])}
    user.page.evaluate(
        "stored => { localStorage.removeItem('pasa.preferences'); Object.assign(localStorage, stored); }", stored
    )
    user.page.reload()
    user.settle()
    user.paste(case["text"])
    user.says("#basis", "K: 4096.*Allows for 2")
    expect(user["#verdict"]).to_have_text(FOUND)


def test_a_visitors_key_profile_and_text_outlast_the_server(visit, tmp_path, tiny_model):
    (tmp_path / "p.json").write_bytes(Watermark(sub_keys=4).profile.to_bytes())
    with Server(tmp_path / "log", "--model", tiny_model, SPACE_ID="someone/pasa") as space:
        first, second = visit(f"{space.url}/"), visit(f"{space.url}/")
        first["#profile-file"].set_input_files(tmp_path / "p.json")
        first.says("#profile-note", "p.json")
        text = first.generate()
        key = json.loads(first.page.evaluate("localStorage['pasa.visitor-key']"))
        second.set(sub_keys=4)
        second.paste(text)
        expect(second["#verdict"]).to_have_text(NOT_FOUND)
        second.use_key(key)
        expect(second["#verdict"]).to_have_text(FOUND)
    first.editor.press("Control+End")
    first.page.keyboard.type(" more")
    first.says("#explanation", "cannot be reached.*keeps trying")
    with space:
        assert first.score == Watermark(key, sub_keys=4).detect(f"{text} more").score
    with space:
        first.page.reload()
        first.says("#basis", "from a profile")
        expect(first["#verdict"]).to_have_text(FOUND)
    assert key not in space.log.read_text()


class Walk:
    """A visitor who does anything, over a network that holds replies back and loses them."""

    def __init__(self, user, seed, profile):
        self.user, self.random, self.profile = user, random.Random(seed), profile
        self.held, self.is_rough, self.checked = [], True, 0
        self.keys = {Watermark(key).key.fingerprint: key for key in (KEY, DEMO_KEY, "a third key")}
        user.page.route(re.compile(r"/page/(check|edit|file|word|rewording|profile)|/call/job$"), self.network)

    def network(self, route):
        luck = self.random.random() if self.is_rough else 1
        if luck < 0.3:
            self.held.append(route)
        elif luck < 0.36:
            route.abort()
        elif luck < 0.42:
            route.fulfill(status=self.random.choice([500, 502]), body="no")
        else:
            route.continue_()

    def calm(self):
        """Deliver what was held back, in any order, and wait for the verdict."""
        self.is_rough = False
        self.user.page.wait_for_timeout(30)
        while self.held:
            self.held.pop(self.random.randrange(len(self.held))).continue_()
        self.user.settle()
        self.is_rough = True

    def check(self):
        text, verdict, basis, score, fpr, choice, assisted = self.user.page.evaluate(SHOWN)
        if verdict in ("Checking…", "Not checked", "Waiting for text", "Gathering evidence…"):
            return
        fingerprint, scheme = re.search(r"\((\w{8})\) and the (\w+) scheme", basis).groups()
        assert (self.keys[fingerprint] == DEMO_KEY) == (choice == "demo")
        assert ("assisted" in basis) == (assisted and scheme == "fine")
        settings = {"sub_keys": 4} if re.search(r"Sub-keys: 4\b", basis) else {}
        tries = int((re.findall(r"Allows for (\d)", basis) or [1])[0])
        engine = Watermark(self.keys[fingerprint], scheme, assisted="assisted" in basis, **settings)
        found = engine.detect(text, float(fpr), tries=tries)
        assert (verdict, float(score)) == (
            found.verdict,
            pytest.approx(found.score, abs=2 if engine.needs_surrogate else 0),
        )
        self.checked += 1

    def type(self):
        start = self.random.randrange(len(self.user.text) + 1)
        self.user.select(start, start + self.random.choice([0, 0, 5]))
        self.user.page.keyboard.insert_text(self.random.choice("a .é\n"))

    def click_one(self, selector):
        if choices := [own for own in self.user[selector].all() if own.is_visible() and own.is_enabled()]:
            self.random.choice(choices).click()

    def attack(self):
        self.user.select(0, self.random.choice([0, 200]))
        self.user.press(self.random.choice(["Delete", "Shuffle", "Synonyms", "Paraphrase"]))

    def swap(self):
        self.user.select(*[self.random.randrange(min(len(self.user.text), 200) + 1)] * 2)
        self.user.page.wait_for_timeout(350)
        self.click_one("#swaps button")

    def reword(self):
        self.click_one("#offer-sentence")
        if self.user["#wording"].is_visible():
            self.user["#wording"].fill("Quite other words stand here.")

    def load_profile(self):
        self.user["#profile-file"].set_input_files(self.profile)
        self.calm()
        self.user.page.wait_for_timeout(500)

    def reload(self):
        self.calm()
        self.user.page.reload()
        expect(self.user["#verdict"]).not_to_have_text("Starting…")

    def actions(self):
        user, choose = self.user, self.random.choice
        return [
            *[self.type] * 3,
            self.attack,
            self.swap,
            self.reword,
            self.load_profile,
            lambda: user.paste(choose([FOREIGN, MARKED[:600], HUMAN[:400]])),
            lambda: user.drop("a.txt", ALL_HUMAN[2000:2600].encode()),
            lambda: self.click_one("#examples button"),
            lambda: self.click_one("#trail button"),
            lambda: user.press("Clear"),
            lambda: user.press("Generate"),
            lambda: user["#key-choice"].select_option(choose(["own", "demo"])),
            lambda: user.use_key(choose(["a third key", KEY])),
            lambda: user["#fpr"].select_option(choose(["0.01", "0.000001"])),
            lambda: user["#assisted"].is_visible() and user["#assisted"].set_checked(self.random.random() < 0.3),
            lambda: user.set(scheme=choose(["fine", "fine", "paper"])),
            self.reload,
        ]

    def step(self, action):
        user = self.user
        before = user.text, user["#key-choice"].input_value()
        action()
        self.check()
        if not user.editor.is_editable() or self.random.random() < 0.5:
            self.calm()
            self.check()
        if (after := (user.text, user["#key-choice"].input_value()))[0] != before[0]:
            for button, expected in (("Undo", before), ("Redo", after)):
                user.press(button)
                assert (user.text, user["#key-choice"].input_value()) == expected
                self.check()


@pytest.mark.parametrize("seed", [0, 1])
def test_a_random_walk_with_slow_and_failing_replies(user, seed, tmp_path):
    (tmp_path / "p.json").write_bytes(Watermark(sub_keys=4).profile.to_bytes())
    user.set(max_tokens=60)
    walk = Walk(user, seed, tmp_path / "p.json")
    for action in random.Random(seed).sample(actions := walk.actions() * 2, len(actions)):
        walk.step(action)
    assert walk.checked > len(actions) / 2
