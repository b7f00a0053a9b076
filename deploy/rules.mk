# `make install`, with PREFIX and DESTDIR, and `make deb`.

PREFIX ?= /usr/local
DEB_ROOT := $(BUILD)/deb
at = $(DESTDIR)$(PREFIX)/$1

.PHONY: install deb

$(BUILD)/sightd.1: $(BUILD)/sightd deploy/manual.h2m
	@help2man --no-info --include deploy/manual.h2m --output $@ $<

# The script, with the pinned names that it would read from the source.
$(BUILD)/sightd-fetch-weights: deploy/fetch-weights models/faces/yunet.h
	@sed -n 's/^#define YUNET_\([A-Z0-9]*\) "\(.*\)"/s|$$(pinned \1)|\2|/p' models/faces/yunet.h | \
		sed -f - -e '/^pinned()/d' $< >$@

install: all $(BUILD)/sightd.1 $(BUILD)/sightd-fetch-weights
	install -D -t $(call at,bin) $(BUILD)/sightd $(BUILD)/sightd-fetch-weights
	$(if $(CUDA_MODULE),install -D -m 644 -t $(call at,lib/sightd) $(CUDA_MODULE))
	install -D -m 644 -t $(call at,share/man/man1) $(BUILD)/sightd.1
	install -D -m 644 -t $(call at,share/doc/sightd) README.md CHANGELOG.md
	install -D -m 644 -t $(call at,share/doc/sightd/docs) docs/*
	$(PYTHON) clients/curl/make_samples.py $(call at,share/sightd/samples)

deb:
	@deploy/install-packages deploy/packages/*.build deploy/packages/*.deb-build
	@rm -rf $(DEB_ROOT)
	@$(MAKE) install PREFIX=/usr DESTDIR=$(DEB_ROOT)
	@deploy/debian/pack $(DEB_ROOT) $(VERSION) $(BUILD)
