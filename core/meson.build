public_include = include_directories('include')
core_include = include_directories('.', 'include')
module_dir = get_option('libdir') / 'sparsehist'
sparsehist_static_dep = declare_dependency(include_directories: public_include)
if have_cuda and fs.exists('cuda/meson.build')
  subdir('cuda')
endif
