LIBRARIES += libdeflate libgif libtiff-4 libwebp libwebpdemux stb
