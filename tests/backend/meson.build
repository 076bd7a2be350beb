# Needs no library but ours, so that it builds on any machine with a card.
backend_suite = executable(
  'backend-suite',
  'check.c',
  'image.c',
  'known_answers.c',
  'main.c',
  'oracle_count.c',
  'oracle_equalize.c',
  'trial.c',
  'value.c',
  dependencies: [sparsehist_static_dep, cc.find_library('m', required: false)],
)

test('cpu agrees with the oracle, quick', backend_suite, args: ['cpu', '--quick'], timeout: 600)
test('cpu agrees with the oracle', backend_suite, args: 'cpu', timeout: 900, suite: 'long')

if is_variable('interpreted_module')
  foreach suite : ['cuda', 'paper']
    test(
      suite + ' agrees with the oracle, interpreted',
      backend_suite,
      args: [suite, '--quick'],
      env: {'SPARSEHIST_CUDA_MODULE': interpreted_module.full_path()},
      depends: interpreted_module,
      timeout: 900,
    )
  endforeach
endif
