package s3

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/rddbatch/rddbatch/internal/retry"
)

// A replyError is a server's refusal, in words that a user can act on.
type replyError struct {
	message string
	reply   minio.ErrorResponse
	kind    error // fs.ErrNotExist, fs.ErrPermission, retry.ErrLogin or nil
}

func (e *replyError) Error() string        { return e.message }
func (e *replyError) Unwrap() error        { return e.reply }
func (e *replyError) Is(target error) bool { return errors.Is(e.kind, target) }

// errorCode returns S3's name for err, such as NoSuchKey, or "".
func errorCode(err error) string {
	reply, _ := errors.AsType[minio.ErrorResponse](err)
	return reply.Code
}

// explainReply words a refusal, and marks it permanent unless it may pass.
func (s *Store) explainReply(reply minio.ErrorResponse) error {
	refusal := func(kind error, format string, args ...any) error {
		return &replyError{fmt.Sprintf(format, args...), reply, kind}
	}
	origin := s.identity.origin
	switch reply.Code {
	case "NoSuchKey":
		return refusal(fs.ErrNotExist, "no such file or folder")
	case "NoSuchBucket":
		return refusal(fs.ErrNotExist, "%s has no bucket %q; check its name and the endpoint, or create it", s.settings.endpoint, s.bucket)
	case "AccessDenied", "AllAccessDisabled":
		return refusal(fs.ErrPermission, "access denied to the credentials from %s; check their policy and the bucket's", origin)
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "InvalidTokenId":
		// Not every server tells credentials that have expired from unknown ones.
		return refusal(retry.ErrLogin, "%s rejects the credentials from %s (%s); check them and the endpoint, and renew them if they are temporary",
			s.settings.endpoint, origin, reply.Code)
	case "ExpiredToken", "TokenRefreshRequired":
		s.identity.credentials.Expire() // a role's are then fetched anew
		return refusal(retry.ErrLogin, "the credentials from %s have expired; renew them", origin)
	case "RequestTimeTooSkewed":
		return retry.Permanent(refusal(nil, "this machine's clock is too far from the server's; set it"))
	}
	// Where the body was not S3's, the client puts the status line in Code and
	// the body in Message. A proxy's page may repeat the request's headers.
	var err error
	switch {
	case !strings.Contains(reply.Code, " "):
		err = refusal(nil, "%s (%s)", strings.TrimSuffix(reply.Message, "."), reply.Code)
	case reply.StatusCode == http.StatusBadRequest && s.settings.endpoint.Scheme == "http":
		err = refusal(nil, "the server answered %s; if it speaks TLS, begin the endpoint with https://", reply.Code)
	default:
		err = refusal(nil, "the server answered %s", reply.Code)
	}
	if mayPass(reply) {
		return err
	}
	return retry.Permanent(err)
}

func mayPass(reply minio.ErrorResponse) bool {
	switch reply.Code {
	case "InternalError", "SlowDown", "ServiceUnavailable", // these also come inside a 200
		"RequestTimeout", "IncompleteBody", "BadDigest", "XAmzContentChecksumMismatch", // damaged on the way
		"OperationAborted", "ConditionalRequestConflict": // met another write to the key
		return true
	}
	switch reply.StatusCode {
	case http.StatusNotImplemented, http.StatusInsufficientStorage:
		return false
	case http.StatusRequestTimeout, http.StatusTooManyRequests:
		return true
	}
	return reply.StatusCode >= http.StatusInternalServerError
}

// isWrongRegion needs care because servers name their region in other errors too.
func isWrongRegion(reply minio.ErrorResponse, signedFor string) bool {
	switch reply.StatusCode {
	case http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusBadRequest:
		return reply.Region != "" && reply.Region != signedFor
	}
	return false
}

// explainSilence words the failure of a request that got no whole reply.
func explainSilence(err error) error {
	if retry.IsPermanent(err) {
		return err
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // the URL only repeats the path
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return retry.Permanent(fmt.Errorf("%w; name the authority's certificate in AWS_CA_BUNDLE", err))
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return retry.Permanent(errors.New("the server does not speak TLS; begin the endpoint with http://"))
	}
	return err
}
