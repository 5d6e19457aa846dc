# make -> sh -> the test binary. make exits with 2.
test:
	@./null && echo passed
