"""The OAuth consent page, in a browser."""

from urllib.parse import parse_qsl, urlencode, urlsplit

from servers import served
from test_oauth import App


def test_the_operator_approves_with_the_keyboard_after_a_slip(folder, page):
    with served(folder) as server:
        back = f"http://127.0.0.1:{urlsplit(server.url).port}/back"
        app = App(server, "<b>Editor</b>")
        page.goto(f"{server.url}/authorize?{urlencode(app.request(redirect_uri=back))}")
        assert page.locator("strong").inner_text() == "<b>Editor</b>"
        page.get_by_label("Operator token").fill(server.token)
        page.keyboard.press("Enter")
        page.get_by_text("That is not the operator token.").wait_for()
        page.get_by_label("Operator token").fill(server.operator_token)
        page.keyboard.press("Enter")
        page.wait_for_url("**/back?*")
        assert app.works(app.redeem(dict(parse_qsl(urlsplit(page.url).query))["code"], redirect_uri=back))
