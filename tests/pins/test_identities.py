"""Hashes that stored votes, items and releases depend on."""

import pytest
from pins import files
from pins.identities import hash_of_override, identities, prompt_hashes

from firsthand.schemas import digest

PROMPTS = files.mapping("prompts.json")


def test_contents_option_ids_question_ids_and_stored_json_are_as_recorded():
    assert identities() == files.mapping("identities.json")


def test_every_prompt_keeps_its_name_and_its_wording():
    found = prompt_hashes()
    assert len(PROMPTS) > 40
    assert {name: found.get(name) for name in PROMPTS} == PROMPTS


@pytest.mark.parametrize("name", ["choice", "judge_open", "sound_question"])
def test_a_prompt_is_overridden_by_its_name_and_hashed_by_its_text(name):
    assert hash_of_override(name, "Say “yes”.\n") == digest("Say “yes”.\n", length=12)
