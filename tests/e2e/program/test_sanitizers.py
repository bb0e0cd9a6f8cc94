"""The lab's own check: a sanitizer's report fails the test during which it was printed."""

import os
import subprocess

RACE = """
#include <pthread.h>
#include <stdatomic.h>
static int shared;
static atomic_int written;
static void *other(void *nothing)
{
    shared++;
    atomic_store_explicit(&written, 1, memory_order_relaxed);
    return nothing;
}
int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, other, NULL);
    while (!atomic_load_explicit(&written, memory_order_relaxed)) {}
    shared++;
    return pthread_join(thread, NULL);
}
"""

TESTS = """
import os

def test_before():
    os.system('''echo '{"msg":"Sanitizer: runtime error"}' >>operator.log''')

def test_racing():
    os.system("./race 2>>operator.log")

def test_after():
    pass
"""


def test_a_race_fails_its_test_and_no_other(tmp_path, pytestconfig):
    assert pytestconfig.pluginmanager.has_plugin("lab.sanitizers")
    compiler = ["gcc", "-fsanitize=thread", "-xc", "-", "-o", tmp_path / "race"]
    subprocess.run(compiler, input=RACE, text=True, check=True)
    (tmp_path / "test_sample.py").write_text(TESTS)
    done = subprocess.run(
        ["pytest", "-q", "-p", "lab.sanitizers"],
        cwd=tmp_path,
        env=os.environ | {"LAB_DIR": str(tmp_path), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert "WARNING: ThreadSanitizer: data race" in done.stdout, done.stdout + done.stderr
    failed = [line.split()[1] for line in done.stdout.splitlines() if line.startswith("ERROR ")]
    assert (done.returncode, failed) == (1, ["test_sample.py::test_racing"])
