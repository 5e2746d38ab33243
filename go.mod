module github.com/stepwell-run/stepwell

go 1.26.0

ignore node_modules
