# hiredis has had TLS since 1.0. Debian 12 ships 0.14.
ifneq ($(shell pkg-config --exists hiredis_ssl 2>/dev/null && echo yes),)
LIBRARIES += hiredis_ssl openssl
FEATURE_FLAGS += -DHAVE_REDIS_TLS
endif
