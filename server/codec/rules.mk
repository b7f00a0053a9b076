LIBRARIES += libtiff-4 libwebp libwebpdemux stb
