"""Collects sanitizer reports from every process, even those whose output nobody reads."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

OPTIONS = {
    "ASAN_OPTIONS": "",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "TSAN_OPTIONS": "atexit_sleep_ms=0",
}


class SanitizerReports:
    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="netproof-sanitizers-"))
        self._folder.chmod(0o1733)  # a server may have dropped root
        for name, options in OPTIONS.items():
            os.environ[name] = f"{options}:{os.environ.get(name, '')}:log_path={self._folder}/pid"

    def fail_on_any(self) -> None:
        texts = []
        for report in sorted(self._folder.iterdir()):
            texts.append(report.read_text(errors="replace"))
            report.unlink()
        # A process that is killed during its leak check leaves a remark that is no finding.
        findings = [text for text in texts if "SUMMARY:" in text or "runtime error:" in text
                    or "ERROR:" in text or "WARNING: ThreadSanitizer" in text]
        if findings:
            pytest.fail("\n".join(["A sanitizer reported:", *findings]), pytrace=False)

    def close(self) -> None:
        try:
            self.fail_on_any()
        finally:
            shutil.rmtree(self._folder)
