package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/klauspost/compress/gzip"
)

// The inputs of the job files are a shop's events and what they refer to.
var (
	csvInput = generated("events-csv", map[string]recordMaker{
		"events.csv":   withHeader("id,ts,store,user_id,device,product,order_id,kind,cents", event),
		"products.csv": withHeader("product,category,name", productAs("@,category-@,product-@\n")),
		"orders.csv":   withHeader("order_id,city,reference", order),
	})
	quotedInput = generated("reviews", map[string]recordMaker{"reviews.csv": withHeader("id,author,city,stars,body", review)})
	jsonInput   = generated("events-json", map[string]recordMaker{
		"events.jsonl":   jsonEvent,
		"products.jsonl": productAs(`{"product":@,"category":"category-@","name":"product-@"}` + "\n"),
	})
	nestedInput = generated("orders-json", map[string]recordMaker{"orders.jsonl": nestedOrder})
	logInput    = generated("access", map[string]recordMaker{"access.log": request})

	event     = eventAs("@,@,store-@,@,d@,@,@,@,@\n")
	jsonEvent = eventAs(`{"id":@,"ts":"@","store":"store-@","user_id":@,"device":"d@","product":@,"order_id":@,"kind":"@","cents":@}` + "\n")
)

const (
	stores   = 100
	cities   = 1000
	products = 20_000
	users    = 1_000_000
	devices  = 10_000_000
)

// orders is about a third of the number of events.
func orders(size int64) int64 { return size/220 + 1 }

// scattered gives each number below ten billion another, so that keys which
// count up do not look it.
func scattered(key int64) int64 { return key * 738_219_431 % 9_999_999_967 }

func withHeader(header string, next recordMaker) recordMaker {
	return func(dst []byte, random *dice, i, size int64) []byte {
		if i == 0 {
			dst = append(dst, header+"\n"...)
		}
		return next(dst, random, i, size)
	}
}

// moment is a second of one day.
func (d *dice) moment() time.Time { return time.Unix(1772323200+d.Int64N(86400), 0).UTC() }

func eventAs(template string) recordMaker {
	return func(dst []byte, random *dice, i, size int64) []byte {
		return appendRow(dst, template, i, random.moment(), random.key(stores), scattered(random.key(users)), scattered(random.key(devices)),
			random.key(products), random.key(orders(size)), random.oneOf("view", "click", "cart", "buy", "return"), random.Int64N(100_000))
	}
}

func productAs(template string) recordMaker {
	return func(dst []byte, random *dice, i, _ int64) []byte {
		if i >= products {
			return dst
		}
		return appendRow(dst, template, i, random.Int64N(50), random.Int64N(1e9))
	}
}

func order(dst []byte, random *dice, i, size int64) []byte {
	if i >= orders(size) {
		return dst
	}
	return appendRow(dst, "@,city-@,ref-@\n", i, random.Int64N(cities), random.Int64())
}

// review has commas, quotes and line breaks in quoted fields.
func review(dst []byte, random *dice, i, _ int64) []byte {
	dst = appendRow(dst, `@,"Name@, A.","city-@, north",@,"`, i, random.key(users), random.key(cities), 1+random.Int64N(5))
	for range 4 + random.IntN(30) {
		dst = append(dst, random.oneOf("the ", "parcel ", "came ", "late, ", "and ", "was ", "fine ", "but ", "I ", "asked ", "for ", "a ",
			"refund ", "quality ", "price, ", "would ", "buy ", "again. ", "really ", "small ", "colour ", "très ", `""new"" `, "thanks.\n")...)
	}
	return append(dst, "\"\n"...)
}

func nestedOrder(dst []byte, random *dice, i, _ int64) []byte {
	dst = appendRow(dst, `{"id":@,"ts":"@","customer":{"id":@,"address":{"city":"city-@","zip":"@"}},"items":[`,
		i, random.moment(), random.key(users), random.key(cities), random.Int64N(100_000))
	for range 1 + random.IntN(4) {
		dst = appendRow(dst, `{"product":@,"quantity":@},`, random.key(products), 1+random.Int64N(9))
	}
	return appendRow(dst[:len(dst)-1], `],"payment":{"method":"@","cents":@}}`+"\n", random.oneOf("card", "cash", "invoice"), random.Int64N(100_000))
}

// request is a line in Apache's combined format, from one of 65,536 clients.
func request(dst []byte, random *dice, _, _ int64) []byte {
	client := random.key(1 << 16)
	dst = random.moment().AppendFormat(appendRow(dst, "10.20.@.@ - - [", client>>8, client&255), "02/Jan/2006:15:04:05 -0700")
	return appendRow(dst, `] "@ /products/@?ref=@ HTTP/1.1" @ @ "@" "@"`+"\n",
		random.oneOf("GET", "GET", "GET", "POST"), random.key(products), random.Int64N(1e6),
		random.oneOf("200", "200", "200", "304", "404"), random.Int64N(50_000), random.oneOf("-", "https://example.com/search"),
		random.oneOf("Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0", "curl/8.14.1"))
}

// gzipInput is JSON events in 200 files, which have the size once unpacked.
func gzipInput(ctx context.Context, b *bench) (string, error) {
	const files = 200
	return b.cached(b.inputName("events-gzip"), func(dir string) (err error) {
		for i := int64(0); i < files && err == nil; i++ {
			err = writeFile(fmt.Sprintf("%s/events-%03d.jsonl.gz", dir, i), func(w io.Writer) error {
				zipper := gzip.NewWriter(w)
				return errors.Join(b.writeRecords(ctx, zipper, jsonEvent, i*1000, b.size/files), zipper.Close())
			})
		}
		return err
	})
}

// oneGzipInput is the events of csvInput, as the gzip command packs them.
func oneGzipInput(ctx context.Context, b *bench) (string, error) {
	return b.derived(ctx, "events-one-gzip", csvInput, shell(`gzip <"$IN/events.csv" >"$OUT/events.csv.gz"`))
}

// parquetInput is the events of csvInput, as DuckDB writes them.
func parquetInput(ctx context.Context, b *bench) (string, error) {
	return b.derived(ctx, "events-parquet", csvInput, python(duckdb, "make_parquet"))
}

func smallParquetInput(ctx context.Context, b *bench) (string, error) {
	return b.derived(ctx, fmt.Sprint("events-", b.files, "files"), parquetInput, python(polars, "make_small_files"))
}

// derived is an input that a program makes from another.
func (b *bench) derived(ctx context.Context, name string, from input, maker program) (string, error) {
	in, err := from(ctx, b)
	if err != nil {
		return "", err
	}
	return b.cached(b.inputName(name), func(dir string) error { return b.runUntimed(ctx, maker, in, dir) })
}

// tpchInput is three tables of TPC-H, at a scale factor of 3 for each GB.
func tpchInput(ctx context.Context, b *bench) (string, error) {
	prefix, err := b.installFromPyPI(ctx, "tpchgen-cli=="+tpchgenVersion)
	if err != nil {
		return "", err
	}
	return b.cached("inputs/tpch-"+label(b.size), func(dir string) error {
		return runIn(ctx, dir, prefix+"/bin/tpchgen-cli", "parquet", "--tables=customer,orders,lineitem",
			fmt.Sprintf("--scale-factor=%.3f", max(3*float64(b.size)/(1<<30), 0.01)))
	})
}
