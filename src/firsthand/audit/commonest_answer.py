"""The probe that gives the commonest answer to each type of question, for items of any kind."""

from firsthand.audit.kind_audit import audit_of
from firsthand.audit.probes import Probe, ProbeInput, ProbeResult


class CommonestAnswerProbe(Probe):
    description = "the commonest answer to that type of question"
    order = 60

    def run(self, group: ProbeInput) -> ProbeResult | None:
        learner = audit_of(group.kind).commonest_answer(group)
        return ProbeResult.of(learner, group) if learner else None


COMMONEST_ANSWER = CommonestAnswerProbe()
