LIBRARIES += libdeflate libtiff-4 libwebp libwebpdemux stb
