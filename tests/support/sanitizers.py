"""What a test has to know about a sanitized build."""


def is_sanitized(binary):
    """By AddressSanitizer or ThreadSanitizer, which take time and much memory of their own."""
    content = binary.read_bytes()
    return b"__asan_init" in content or b"__tsan_init" in content
