"""What the end-to-end tests share. The fixtures are in tests/conftest.py."""
