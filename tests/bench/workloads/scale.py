"""The cost of each object, at any number of objects and stores and any size of Secret."""

import time

from bench.bench import Bench
from bench.estate import PROPERTIES, Estate
from bench.instruments import each

REFRESHED = 1000
WINDOW_SECONDS = 8


def run(bench: Bench) -> None:
    operator, options = bench.operator, bench.options
    estate = Estate(bench, options.stores, options.secret_kb * 1000 // len(PROPERTIES) or 32)
    estate.first_sync()
    bench.note(
        cold_ms_each=1000 * bench.figures["cold_s"] / bench.objects,
        cold_cpu_ms_each=1000 * bench.figures["cold_cpu_s"] / bench.objects,
    )

    operator.stop()
    listed = bench.start_until_listed()
    bench.settle(1)
    bench.note(listed_s=listed, restart_cpu_s=operator.cpu_seconds(), resting_rss_mib=operator.memory_mib())

    start, cpu = time.monotonic(), operator.cpu_seconds()
    page = operator.metrics()
    assert page.count("\nexternalsecret_status_condition{") == 2 * bench.objects
    bench.note(
        scrape_s=time.monotonic() - start,
        scrape_cpu_s=operator.cpu_seconds() - cpu,
        scrape_mb=len(page) / 1e6,
    )

    # A sample that is always due shows the cost among all the others, without a whole round of them.
    sample = estate.members[:: max(bench.objects // REFRESHED, 1)]
    start = time.monotonic()
    each(lambda member: estate.set_interval(member, 1), sample)
    estate.wait_synced(sample, since=start)
    window = estate.window(WINDOW_SECONDS)
    bench.note(
        refresh_ms=1000 * window.seconds / window.refreshes,
        refresh_cpu_ms=1000 * window.cpu_seconds / window.refreshes,
        peak_rss_mib=max(bench.figures["cold_peak_rss_mib"], operator.memory_mib("VmHWM")),
        failed_objects=len(estate.syncs.failed),
    )
