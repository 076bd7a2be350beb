foreach part : ['ptx', 'cuda']
  if have_cuda and fs.exists(part / 'meson.build')
    subdir(part)
  endif
endforeach
foreach part : ['core', 'backend', 'cli', 'plugin']
  if fs.exists(part / 'meson.build')
    subdir(part)
  endif
endforeach
