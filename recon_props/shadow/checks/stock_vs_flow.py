"""Stock against flow: each real balance moved by what its legs say."""

from recon_props.shadow.checks.lookalikes import lookalikes
from recon_props.shadow.checks.turn import SITES, Turn
from recon_props.shadow.database import among
from recon_props.shadow.verdict import AMBER, GREEN, LISTED, RED, Json, worst


def skipped(status: str, why: str) -> Json:
    return {"status": status, "skipped": True, "why": why, "divergentCount": 0, "findings": []}


def check(turn: Turn) -> Json:
    db = turn.db
    db.run("""CREATE TABLE accounts AS
        SELECT account, coalesce(delta, 0) AS actual, coalesce(flow, 0) AS ledger,
            actual - ledger AS divergence
        FROM changes FULL JOIN (
            SELECT concat_ws(':', kind, ref, currency) AS account, sum(amount) AS flow
            FROM legs WHERE in_flow GROUP BY kind, ref, currency
        ) USING (account)""")
    findings = db.records(f"""
        SELECT account,
            CASE WHEN abs(divergence) > {turn.tolerance} THEN '{RED}' ELSE '{AMBER}' END AS status,
            actual AS actualDelta, ledger AS ledgerDelta, divergence
        FROM accounts WHERE divergence <> 0
        ORDER BY abs(divergence) DESC, account LIMIT {LISTED}""")
    if findings:
        _explain(turn, findings)
    return {
        "status": worst(finding["status"] for finding in findings) if findings else GREEN,
        "skipped": False,
        "divergentCount": db.value("SELECT count(*) FROM accounts WHERE divergence <> 0"),
        "findings": findings,
    }


def _explain(turn: Turn, findings: list[Json]) -> None:
    is_listed = among("account", (finding["account"] for finding in findings))
    sites = dict(turn.db.rows(f"SELECT account, {SITES} FROM legs WHERE {is_listed} GROUP BY 1"))
    alike = lookalikes(finding["account"] for finding in findings)
    for finding in findings:
        finding["uninstrumented"] = finding["account"] not in sites
        finding["candidateEmitSites"] = sites.get(finding["account"], [])
        finding["alsoSpelled"] = alike.get(finding["account"])
