# GLib's locks are bare futexes, which ThreadSanitizer cannot see. glib.c tells it about them.

ifeq ($(SANITIZE),thread)
GLIB_SYNCHRONISERS := g_mutex_lock g_mutex_trylock g_mutex_unlock g_cond_wait g_cond_wait_until \
	g_atomic_rc_box_release_full
LDFLAGS += $(GLIB_SYNCHRONISERS:%=-Wl$(comma)--wrap=%)
GENERATED_MODEL_SOURCES += tests/tsan/glib.c
endif
