"""The demo's page, in a real browser when Chromium is installed."""

import re
import shutil
from contextlib import aclosing
from html import unescape

import aiohttp
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.async_api import async_playwright, expect

from bot.render.links import Links
from lab.loopback import serve
from lab.page import Page
from lab.page.mrkdwn import mrkdwn
from lab.slack import APPROVER, CHANNEL, RESPONDER
from stores.endpoint import Endpoint
from stores.prometheus.client import Prometheus
from stores.types.telemetry import Query, Window

MARKUP = "<img src=x onerror=\"document.title='run'\"><b>"


def plain(text):
    return {"type": "plain_text", "text": text}


@pytest.fixture
def alert(slack):
    return slack.alert("HighErrorRate")


@pytest.fixture
async def url(slack, alert, shop):
    async with (
        aclosing(Prometheus(Endpoint(shop.prometheus.url))) as metrics,
        serve(
            Page(
                slack, alert, ["summary"], metrics, {"oncall demo full-disk": "A disk alert"}
            ).app()
        ) as url,
    ):
        yield url


@pytest.fixture(scope="module")
async def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed.")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium)
        yield browser
        await browser.close()


@pytest.fixture
async def tab(browser, url):
    async with await browser.new_page(viewport={"width": 390, "height": 844}) as tab:
        await tab.goto(url)
        yield tab


@pytest.fixture
def post(slack_client, alert):
    return lambda *blocks: slack_client.chat_postMessage(
        channel=CHANNEL, thread_ts=alert.ts, text="fallback", blocks=list(blocks)
    )


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("*bold* _it_ ~no~", "<b>bold</b> <i>it</i> <s>no</s>"),
        ("snake_case_name and 2*3*4", "snake_case_name and 2*3*4"),
        ("_a `b_` c_d_", "<i>a <code>b_</code> c_d</i>"),
        ("a\n```\n*b* &lt;\n```\nc", "a<pre>*b* &lt;</pre>c"),
        ("&gt; quoted\nplain", "<blockquote>quoted</blockquote>plain"),
        ("<@U1> at 10:05:07 :x:", '<span class="mention">@responder</span> at 10:05:07 ❌'),
        ("<javascript:alert(1)|click>", "click"),
    ],
)
def test_mrkdwn_is_drawn_as_slack_draws_it(text, html):
    assert mrkdwn(text, {"U1": "responder"}) == html


PIECES = [*"<>|*_`\"'& \n@a", "```", "&lt;", "&gt;", "<http://a", "<script>", MARKUP]
OWN_TAGS = re.compile(
    r'</?(?:b|i|s|code|pre|blockquote)>|</a>|</span>|<span class="mention">'
    r'|<a class="link" href="https?://[^"<>]*" target="_blank" rel="noreferrer">'
)


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_no_text_becomes_a_tag_of_its_own(text):
    assert not set('<>"') & set(OWN_TAGS.sub("", mrkdwn(text, {})))
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    if not set("*_`>") & set(text):
        assert unescape(mrkdwn(escaped, {})) == text


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "http://other.test"}, {"Host": "other.test"}, {"Sec-Fetch-Site": "same-site"}],
)
async def test_other_origins_can_drive_neither_the_page_nor_the_stand_in(slack, url, headers):
    form = {"text": "hello", "channel": CHANNEL, "token": slack.env["SLACK_BOT_TOKEN"]}
    for address in (f"{url}/say", f"{slack.url}/api/chat.postMessage"):
        async with aiohttp.request("POST", address, data=form, headers=headers) as response:
            assert response.status == 403
    assert "hello" not in slack.transcript()


async def test_follow_ups_reach_the_thread_as_mentions_and_stay_text(slack, alert, tab, post):
    await tab.get_by_label("Follow-up").fill(MARKUP + "x" * 200)
    await tab.keyboard.press("Enter")
    assert (await slack.wait_for(lambda each: MARKUP in each.visible, thread=alert)).pings
    button = {"type": "button", "text": plain(MARKUP), "action_id": MARKUP}
    await post({"type": "section", "text": plain(MARKUP), "accessory": button})
    await expect(tab.get_by_text(MARKUP)).to_have_count(3)
    await expect(tab.locator("img")).to_have_count(0)
    assert await tab.locator("main").evaluate("main => main.scrollWidth == main.clientWidth")
    await tab.get_by_role("button", name="summary").click()
    await expect(tab.get_by_text("@oncall summary")).to_be_visible()


async def test_the_page_opens_at_the_top_and_shows_the_start_of_an_answer(slack, tab, post):
    def long(name):
        return {"type": "section", "text": plain("line\n" * 60 + f"end of {name}")}

    button = {"type": "button", "text": plain("Show work"), "value": "1"}
    await post({"type": "actions", "elements": [button]}, long("the findings"))
    await expect(tab.get_by_text("end of the findings")).to_be_attached()
    await tab.reload()
    await expect(tab.get_by_text("HighErrorRate")).to_be_in_viewport()

    async with tab.expect_response("**/click"):
        await tab.get_by_role("button", name="Show work").click()
    await post({"type": "header", "text": plain("The work")}, long("the work"))
    await expect(tab.get_by_text("The work", exact=True)).to_be_in_viewport()


async def test_a_double_click_sends_once(slack, alert, tab):
    await tab.get_by_label("Follow-up").fill("why?")
    await tab.get_by_role("button", name="Send").dblclick()
    await tab.get_by_role("button", name="summary").dblclick()
    await tab.get_by_label("Follow-up").fill("last")
    await tab.keyboard.press("Enter")
    await expect(tab.get_by_text("@oncall last")).to_be_visible()

    assert len(slack.thread(alert)[1:]) == 3


async def test_a_button_is_clicked_only_once_confirmed(slack, tab, post):
    parts = {"title": "Sure?", "text": "It is live.", "confirm": "Do it", "deny": "Cancel"}
    confirm = {key: plain(text) for key, text in parts.items()}
    button = {"type": "button", "text": plain("Approve"), "value": "p1", "confirm": confirm}
    await post({"type": "actions", "elements": [button]})
    for choice in ("Approve", "Cancel", "Approve"):
        await tab.get_by_role("button", name=choice).click()
    async with tab.expect_response("**/click"):
        await tab.get_by_role("button", name="Do it").click()
    # No bot is connected, so the click ends among the lost payloads.
    [click] = [each for each in slack.delivery.lost if each["type"] == "block_actions"]
    assert (click["user"]["id"], click["actions"][0]["value"]) == (RESPONDER, "p1")


async def test_the_page_follows_edits_reactions_files_and_ephemerals(slack_client, tab, post):
    ts = (await post({"type": "header", "text": plain("Looking")}))["ts"]
    await expect(tab.get_by_text("Looking")).to_be_visible()
    await slack_client.chat_update(channel=CHANNEL, ts=ts, text="Found it")
    await slack_client.reactions_add(channel=CHANNEL, timestamp=ts, name="eyes")
    await slack_client.files_upload_v2(channel=CHANNEL, filename="draft.html", content=MARKUP)
    for user in (APPROVER, RESPONDER):
        await slack_client.chat_postEphemeral(channel=CHANNEL, user=user, text=f"for {user}")
    for shown in ("Found it", "(edited)", "👀", f"for {RESPONDER}"):
        await expect(tab.get_by_text(shown)).to_be_visible()
    await expect(tab.get_by_text(f"for {APPROVER}")).to_have_count(0)
    await slack_client.chat_delete(channel=CHANNEL, ts=ts)
    await expect(tab.get_by_text("Found it")).to_have_count(0)
    async with tab.expect_popup() as popup:
        await tab.get_by_role("link", name="draft.html").click()
    await expect((await popup.value).get_by_text(MARKUP)).to_be_visible()


async def test_a_metric_link_draws_its_query_or_says_why_not(shop, url, tab):
    def link(text):
        query = Query("prometheus", text, Window(shop.start - 1800, shop.start))
        return Links(pages={"prometheus": url}).url(query)

    query = 'sum by (job) (rate(http_requests_total{job!="<b>"}[1m]))'
    await tab.goto(link(query))
    await expect(tab.locator("pre")).to_have_text(query)
    assert await tab.locator("img").evaluate("image => image.naturalWidth") > 0
    await tab.goto(link(f'sum(rate(http_requests_total{{job="cart",code!="{"0" * 300}"}}[1m]))'))
    await expect(tab).to_have_title("Traffic of cart")
    assert await tab.locator("main").evaluate("main => main.scrollWidth == main.clientWidth")
    await tab.goto(link("free_bytes / size_bytes"))
    await expect(tab).to_have_title("free_bytes and size_bytes")
    assert "parse error" in await (await tab.goto(link("sum("))).text()


async def test_the_other_demos_are_one_click_away(tab):
    assert await tab.locator("nav span").evaluate("words => words.scrollWidth == words.clientWidth")
    await tab.get_by_role("button", name="More demos").click()
    for shown in ("A disk alert", "oncall demo full-disk"):
        await expect(tab.get_by_text(shown)).to_be_in_viewport(ratio=1)
