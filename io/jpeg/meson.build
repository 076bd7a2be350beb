optional_formats += {'jpeg': {
  'libraries': {'libjpeg': [], 'zlib': []},
  'sources': ['markers.c', 'mask.c', 'md5.c', 'read.c', 'trailer.c', 'write.c'],
}}
