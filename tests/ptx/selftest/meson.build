selftest_compile = nvcc_compile + ptx_cuda_args + ['-I' + meson.current_source_dir() / '../include']
selftest_parts = ['arithmetic', 'cooperation', 'faults', 'runtime', 'libraries']

selftest_objects = [custom_target(input: 'harness.cpp', command: selftest_compile,
                                  kwargs: cuda_object)]
foreach part : selftest_parts
  selftest_objects += custom_target(input: part + '.cu', command: selftest_compile,
                                    kwargs: cuda_object)
endforeach

selftest = executable('ptx-selftest', selftest_objects, dependencies: ptx_runtime_dep,
                      link_language: 'c')
foreach part : selftest_parts
  test(part, selftest, args: part + '.cu', suite: 'ptx', timeout: 300)
endforeach

test('refusals', executable('ptx-refusals', 'refusals.c', include_directories: '..',
                            dependencies: ptx_runtime_dep), suite: 'ptx')
