executable('limits', 'limits.c')

if have_cuda
  subdir('gpu')
endif
