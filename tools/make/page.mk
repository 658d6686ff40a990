# make screenshots   pictures of every view of the page, in build/screenshots
# make page-in-full  the browser tests at both widths, each by mouse and by keyboard

.PHONY: page-in-full screenshots

# The page's server answers each request on a thread of its own.
THREADED_TESTS += test/page/http.test.mjs

screenshots:
	@tools/setup build test
	@test/run test/page/screenshots.mjs

page-in-full:
	@tools/setup build test
	@PAGE_MANNERS='narrow-keyboard narrow-mouse wide-keyboard wide-mouse' test/run test/page/*.test.mjs
