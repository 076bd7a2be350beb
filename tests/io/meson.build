if not cmocka.found()
  subdir_done()
endif

built = '-DOPTIONAL_FORMATS="@0@"'.format(' '.join(built_formats.keys()))
foreach name : ['atomic_file', 'formats', 'input']
  program = executable('test-' + name, f'test_@name@.c', c_args: built,
                       dependencies: [io_dep, cmocka])
  modules = []
  environment = {}
  foreach format : get_option('format_modules')
    modules += built_formats[format]
    environment += {'SPARSEHIST_@0@_MODULE'.format(format.to_upper()): modules[-1].full_path()}
  endforeach
  test(name, program, suite: 'io', depends: modules, env: environment)
endforeach
