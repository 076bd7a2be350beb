# The tests here are pytest's. This is the one thing that they need built.
if is_variable('cli_program')
  shared_module(
    'no-tmpfile',
    'no_tmpfile.c',
    name_prefix: '',
    override_options: ['b_sanitize=none'],
  )
endif
