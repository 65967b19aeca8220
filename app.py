"""Navigation and the access check."""

import streamlit as st
from starlette.middleware import Middleware

from core.paths import ROOT
from pages.widgets.access import Gate, choose_secret, is_organiser
from pages.widgets.hooks import announce, show_error
from pages.widgets.layout import ICONS
from pages.widgets.session import showing_errors
from pages.widgets.validation.guest import guest_page

SECTIONS = {
    "": ["overview"],
    "Culture": ["stories", "adapt", "inspect", "vocabulary", "validate"],
    "Language": ["neurons", "ablate", "benchmarks"],
    "Workspace": ["report"],
}
SECRET = choose_secret(st.get_option("server.address"))


def page(name: str) -> st.Page:
    return st.Page(
        f"pages/{name}.py",
        title=name.capitalize(),
        icon=f":material/{ICONS[name]}:",
        default=name == "overview",
    )


def main() -> None:
    # A Material icon here would be fetched from Google.
    icon = ROOT / "pages/widgets/icon.svg"
    st.set_page_config(page_icon=icon, layout="wide", initial_sidebar_state=220)
    st.html(ROOT / "pages/widgets/style.css")
    with showing_errors():
        # The token is kept, so that a tab that was opened by invite stays an annotator's.
        if token := st.query_params.get("invite", st.session_state.get("invite")):
            st.session_state["invite"] = token
            guest_page(token)
        elif is_organiser(SECRET, st.context.cookies):
            st.logo(ROOT / "pages/widgets/logo.svg", size="large")
            sections = {name: list(map(page, SECTIONS[name])) for name in SECTIONS}
            chosen = st.navigation(sections, expanded=True)
            st.set_page_config(page_title=f"{chosen.title} · Lorelens")
            chosen.run()
        else:
            st.warning("Reload this page to sign in, or open your invite link.")


# With navigation inside `main`, a deep link cannot run a page without passing through it.
app = st.App(
    main,
    lifespan=announce,
    middleware=[Middleware(Gate, secret=SECRET)],
    on_script_error=show_error,
)
