"""Which repeated factors a protocol's design calls for tests of. An export needs this, and no statistics library."""

from gazearm.study.design.protocol import Protocol

MOST_TRIALS_PAIRED = 6


def tested_factors(protocol: Protocol) -> list[dict[str, int]]:
    """For each ANOVA, the main one first, its repeated factors and their numbers of levels."""
    conditions, counts = protocol.conditions, {condition.measured for condition in protocol.conditions}
    main = {name: len({each.levels[name] for each in conditions}) for name in protocol.factors}
    main = main or {"condition": len(conditions)}
    if not (main := {name: count for name, count in (main | {"visit": protocol.visits}).items() if count > 1}):
        return [{"trial": conditions[0].measured}]
    return [main, {"trial": conditions[0].measured}] if len(counts) == 1 and counts != {1} else [main]
