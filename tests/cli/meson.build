# The tests here are pytest's. They preload these into the command.
if is_variable('cli_program')
  foreach name : ['no-tmpfile', 'trace-sync']
    shared_module(
      name,
      name.underscorify() + '.c',
      name_prefix: '',
      override_options: ['b_sanitize=none'],
    )
  endforeach
endif
