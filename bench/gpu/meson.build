gpu_bench_objects = []
foreach source : files('counting.cpp', 'machine.cpp', 'main.cpp', 'pipelines.cpp',
                       'python_peers.cpp', 'report.cpp', 'timing.cpp')
  gpu_bench_objects += custom_target(input: source, command: nvcc_compile, kwargs: cuda_object)
endforeach

# For a GPU. Only scripts/gpu-check asks for it, which spares other builds a slow compilation.
executable(
  'gpu-bench',
  gpu_bench_objects,
  custom_target(input: 'peers.cu', command: nvcc_compile + gpu_args, kwargs: cuda_object),
  link_language: 'cuda',
  link_args: ['--cudart=static', '--no-device-link'],
  link_with: core,
  build_by_default: false,
)

# It takes the interpreter from the module, so that the two see one GPU. Meson links with a module
# only by its path.
gpu_bench_interpreted = executable(
  'gpu-bench-interpreted',
  gpu_bench_objects,
  custom_target(input: 'peers.cu', command: nvcc_compile + ptx_cuda_args,
                output: 'peers-interpreted.o', depfile: 'peers-interpreted.d'),
  link_language: 'c',
  link_args: interpreted_module.full_path(),
  link_depends: interpreted_module,
  dependencies: [sparsehist_static_dep, cc.find_library('stdc++')],
)
test('gpu-bench', gpu_bench_interpreted, args: '--tiny', suite: 'cuda', env: on_interpreter,
     timeout: 300)
