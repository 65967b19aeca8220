"""Drawing a campaign, inviting its annotators, and moving verdicts in and out."""

from functools import partial
from urllib.parse import urljoin, urlsplit

import streamlit as st

from core.culture.studies import list_studies
from core.report.verdicts import FORMATS, export_verdicts, import_verdicts
from core.validation.campaigns import Plan, create_campaign, delete_campaign
from core.validation.invites import Seat, invite, invited_seats, revoke

from ..access import is_loopback
from ..downloads import download
from ..layout import needs_study
from ..session import plain, showing_errors, workspace

OPEN_NEWEST = "open the newest campaign"
SIZES = {
    "mentions": ("Mentions to review", "They give precision. Terms seen once are sampled apart."),
    "passages": ("Passages to mark", "About 130 words each. They give recall."),
    "terms": ("Commonest terms to clean", "A verdict covers every mention. It enters no estimate."),
}


def _open_newest() -> None:
    """The page's pickers can only be set before they are drawn, so on the next run."""
    st.session_state[OPEN_NEWEST] = True
    st.rerun()


def campaign_form(number: int) -> None:
    studies = list_studies(workspace())["study"].tolist()
    if not studies:
        needs_study()
        return
    st.markdown(
        "**A campaign** is a random sample for people to check, one key a verdict. It tells how "
        "many extracted items are right and how many were missed, and it corrects the study."
    )
    usual = {name: field.default for name, field in Plan.model_fields.items()}
    with st.form("campaign form"):
        first, second, third = st.columns(3)
        study = first.selectbox("Study", studies)
        name = second.text_input("Campaign name", f"Campaign {number}")
        names = third.text_input("Annotators", "Me", help="Names, with commas between them.")
        sizes = {
            size: column.number_input(label, 0, 20_000, usual[size], 10, help=explanation)
            for column, (size, (label, explanation)) in zip(
                st.columns(3), SIZES.items(), strict=True
            )
        }
        first, second, third = st.columns(3, vertical_alignment="center")
        overlap = first.slider(
            "Overlap",
            0.0,
            1.0,
            usual["overlap"],
            0.05,
            format="percent",
            help="The share of tasks that every annotator gets, to measure their agreement.",
        )
        seed = second.number_input("Seed", 0, help="The same seed draws the same sample.")
        ratings = third.checkbox("Offer ratings: cliché? fits here?", usual["ratings"])
        if st.form_submit_button("Draw the sample", type="primary"):
            with showing_errors():
                annotators = [part for part in names.split(",") if part.strip()]
                choices = {"overlap": overlap, "seed": seed, "ratings": ratings}
                plan = Plan(name=name, study=study, annotators=annotators, **sizes, **choices)
                create_campaign(workspace(), plan)
                _open_newest()


def invites(plan: Plan) -> None:
    st.subheader("Invite links", anchor=False)
    st.caption("A link opens this campaign as one annotator, and nothing else. It is shown once.")
    url = st.context.url or ""
    if is_loopback(urlsplit(url).hostname):
        st.caption(
            "Links made at this address work on this machine only. To share them, start "
            "`lorelens app --host 0.0.0.0` and open this page by the machine's network name."
        )
    invited = invited_seats(workspace())
    links = st.session_state.setdefault("invite links", {})

    def renew(seat: Seat) -> None:
        links[seat] = urljoin(url, f"./?invite={invite(workspace(), seat)}")

    for annotator in plan.annotators:
        seat = Seat(plan.name, annotator)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{plain(annotator)}**", width=140)
            label = "New link" if seat in invited else "Invite"
            st.button(label, key=f"invite {annotator}", on_click=renew, args=(seat,))
            if seat in invited:
                st.button(
                    "Revoke", f"revoke {annotator}", on_click=revoke, args=(workspace(), seat)
                )
                if seat in links:
                    st.code(links[seat], language=None)


def exchange(plan: Plan) -> None:
    st.subheader("Verdicts", anchor=False)
    st.caption("Take them to another workspace or tool, or bring them back.")
    with st.container(horizontal=True):
        for name, (label, ending) in FORMATS.items():
            make = partial(export_verdicts, workspace(), name, plan.name)
            download(label, make, f"{plan.name}-verdicts.{ending}")
    file = st.file_uploader("Import verdicts", [ending for _, ending in FORMATS.values()])
    if file and st.button("Import", type="primary"):
        with showing_errors():
            read, new = import_verdicts(workspace(), [(file.name, file.getvalue())])
            st.success(f"Read {read:,} verdicts, of which {new:,} were new.")


def removal(plan: Plan) -> None:
    with st.popover("Delete campaign", type="tertiary", icon=":material/delete:"):
        st.write("Its sample and links go. Its verdicts stay, and still correct the study.")
        if st.button(f"Delete {plain(plan.name)}"):
            delete_campaign(workspace(), plan.name)
            _open_newest()
