"""The compiled parts of search. A folder of their own lets them be cached on their own."""
