# make screenshots   pictures of every view of the page, in build/screenshots

.PHONY: screenshots

# The page's server answers each request on a thread of its own.
THREADED_TESTS += test/page/http.test.mjs

screenshots:
	@tools/setup build test
	@test/run test/page/screenshots.mjs
