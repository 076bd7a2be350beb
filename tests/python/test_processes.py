"""Threads, signals, and the workers of a data loader."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
import sparsehist

from python.arrays import assert_same, noise

ENDLESS = np.broadcast_to(noise("u8", (4096,)), (2**30, 4096))


@pytest.mark.parametrize(
    "call",
    [
        lambda: sparsehist.histogram(ENDLESS),
        lambda: sparsehist.mutual_information(ENDLESS, ENDLESS),
    ],
)
def test_another_thread_runs_meanwhile_and_its_ctrl_c_interrupts(call):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
    finally:
        signal.signal(signal.SIGINT, before)
    assert sparsehist.histogram([1]).total == 1


def test_a_signal_handler_may_call_us_and_stops_a_batch():
    def stop(*_):
        raise TimeoutError(sparsehist.histogram([1, 2]).total)

    batch = np.broadcast_to(noise("f64", (64, 64)), (20_000, 64, 64))
    out = np.zeros(batch.shape, np.uint8)
    before = signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    with pytest.raises(TimeoutError, match="2"):
        sparsehist.clahe(batch, batch_axis=0, depth="u8", out=out, tiles=16)
    signal.signal(signal.SIGALRM, before)
    assert not out[-1].any()


def test_threads_share_an_image_and_a_histogram():
    image = noise("f32", (300, 300))
    reference = sparsehist.histogram(noise("u8", (9, 9)))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: sparsehist.match(image, reference), range(16)))
    for result in results:
        assert_same(result, results[0])


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_start_after_the_parent_has_used_threads(method):
    image = noise("u16", (1500, 1500))
    expected = sparsehist.equalize(image, threads=4)
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        assert_same(pool.submit(sparsehist.equalize, image, threads=4).result(60), expected)
        assert pool.submit(sparsehist.histogram, image).result(60) == sparsehist.histogram(image)
