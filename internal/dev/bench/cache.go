package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"time"
)

// cached is own with a cache in the scenario's directory, and what is removed before each run.
func (b *bench) cached(words, fresh string) command {
	c := b.own(words, "--cache", "--cache-dir", b.path("cache"))
	c.fresh = fresh
	return c
}

// hitting makes a command fail unless it restores so many jobs.
func (c command) hitting(jobs int) command {
	c.says = fmt.Sprint(jobs, " cached")
	return c
}

// writePackages makes packages for both taskq and turborepo, whose builds copy their sources.
func (b *bench) writePackages(dir string, packages, files int) {
	const build = "rm -rf dist && cp -R src dist"
	for i := range packages {
		pkg := fmt.Sprintf("%s/p%d/", dir, i)
		for file := range files {
			name := fmt.Sprintf("%ssrc/%d.js", pkg, file)
			b.write(name, name+strings.Repeat("x", 2000), 0, nil)
		}
		b.write(pkg+"package.json", fmt.Sprintf(`{"name": "p%d", "scripts": {"build": %q}}`, i, build), 0, nil)
		b.write(pkg+"taskq.yaml", "jobs:\n  build: {inputs: src, outputs: dist, cmd: "+build+"}\n", 0, nil)
	}
	b.write(dir+".yaml", "include: ["+dir+"/*]\n", 0, nil)
}

func monorepo(b *bench) {
	packages := max(b.size(50), 2)
	b.writePackages("packages", packages, 200)
	for name, text := range map[string]string{
		"package.json":      `{"name": "top", "packageManager": "npm@10.0.0", "workspaces": ["packages/*"]}`,
		"package-lock.json": `{"lockfileVersion": 3, "packages": {"": {"name": "top"}}}`,
		"turbo.json":        `{"noUpdateNotifier": true, "tasks": {"build": {"outputs": ["dist/**"]}}}`,
		".gitignore":        "/*\n!/packages\n!/*.json\ndist\n.turbo\n.taskq\n",
	} {
		b.write(name, text, 0, nil)
	}
	if installed("turbo") { // It takes the digests of committed files from git.
		b.measure(tool("sh -c", "git init -q . && git add -A && git -c user.name=b -c user.email=b@b commit -qm all"))
	}
	const outputs = "packages/*/dist"
	own, turbo := b.cached("run packages.yaml", outputs), tool("turbo run build")
	turbo.fresh = outputs
	b.compare(1, own, turbo)
	all := b.compare(b.rounds, own.hitting(packages), turbo)
	b.figure("all restored, ms", all[0].wallMS(), target{})
	b.figure("all restored / turborepo", all[0].over(all[1]), atMost(0.7))

	own.fresh, turbo.fresh = "", ""
	b.compare(2, turbo, own) // The outputs are then old enough to trust their times.
	own.says = fmt.Sprint(packages, " up to date")
	all = b.compare(b.rounds, own, turbo)
	b.figure("nothing to do / turborepo", all[0].over(all[1]), atMost(0.5))
}

func manyPackages(b *bench) {
	n := max(b.size(50), 2)
	b.writePackages("few", n, 20)
	b.writePackages("many", 10*n, 20)
	few, many := b.cached("run few.yaml", "few/*/dist"), b.cached("run many.yaml", "many/*/dist")
	b.compare(1, few, many)
	all := b.compare(b.rounds, many.hitting(10*n), few.hitting(n))
	b.figure("ten times the packages / the packages", all[0].over(all[1]), atMost(12))
}

func cacheCost(b *bench) {
	if !installed("cc") {
		b.figure("cc", nil, target{})
		return
	}
	if b.cProject != "" {
		check(os.CopyFS(b.path("src"), os.DirFS(b.cProject)))
	} else {
		const function = "double f#(double *v, int n) { double s = #; while (n--) s += sin(v[n] * s) / #; return s; }"
		for i := range b.size(24) {
			head := fmt.Sprintf("#include <math.h>\nint unit%d;\n", i)
			b.write(fmt.Sprintf("src/%d.c", i), head, 60, numbered(function))
		}
	}
	b.write("jobs.yaml", `jobs:
  compile:
    matrix: {src: {glob: "src/*.c"}}
    cmd: cc -O2 -MMD -c $src -o build/$src.o
    inputs: [$src, {sh: cc --version}]
    outputs: build/$src.o
    depfile: build/$src.d
`, 0, nil)
	const fresh = "build .taskq cache"
	plain := b.own("run jobs.yaml")
	plain.fresh = fresh
	all := b.compare(b.rounds, b.cached("run jobs.yaml", fresh), plain)
	b.figure("with the cache / without", all[0].over(all[1]), atMost(1.05))
}

// cacheFar serves the directory that a run has filled, since a server's layout is the same.
// About a third of the outputs are too large for their entries, and take a second request.
func cacheFar(b *bench) {
	jobs := max(b.size(200), 2)
	b.write("jobs.yaml", "", jobs, numbered("- {inputs: [], outputs: out/#, cmd: 'seq #00 >out/#'}"))
	b.measure(b.cached("run jobs.yaml --cache-write --shared-cache shared", ""))
	files := http.FileServer(http.Dir(b.path("shared")))
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		time.Sleep(50 * time.Millisecond)
		files.ServeHTTP(response, request)
	}))
	defer server.Close()
	c := b.cached("run jobs.yaml -j 2 --shared-cache "+server.URL, "out .taskq cache").hitting(jobs)
	b.figure("at -j 2, ms", b.compare(b.rounds, c)[0].wallMS(), atMost(2000))
}

func cacheLarge(b *bench) {
	job := fmt.Sprintf("- {inputs: [], outputs: out, cmd: head -c %d /dev/zero >out}", b.size(2<<30))
	b.write("jobs.yaml", job, 0, nil)
	c := b.cached("run jobs.yaml", "out")
	b.measure(c)
	b.figure("peak memory, MB", []float64{b.measure(c.hitting(1)).peakMB}, neverOver(60))
}
